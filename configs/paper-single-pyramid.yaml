# Bevilacqua et al.'s algorithm 2: linear mapping on the single pyramid.
extends: paper-linear-mapping
pyramid:
  kind: single
