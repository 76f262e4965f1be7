# The quickest: for large batches.
extends: balanced
tile: 256
pyramid:
  step: 1.42
dictionary:
  spacing: 3
  levels: 1
  leaf: 32
linear_mapping:
  spacing: 3
lrmr:
  neighbours: 4
refinement:
  rounds: 0
