# Bevilacqua et al.'s algorithm 1: a non-local-means average on the single pyramid.
extends: paper-single-pyramid
linear_mapping:
  weights: similarity
