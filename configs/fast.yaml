# The quickest: for large batches.
extends: balanced
tile: 256
pyramid:
  step: 1.42
dictionary:
  spacing: 4
  levels: 1
  leaf: 48
linear_mapping:
  spacing: 3
  neighbours: 3
lrmr:
  neighbours: 4
refinement:
  rounds: 0
