# The quickest: for large batches.
extends: balanced
pyramid:
  step: 1.42
  levels: 1
dictionary:
  spacing: 2
  levels: 1
  leaf: 32
linear_mapping:
  spacing: 5
  neighbours: 4
lrmr:
  spacing: 5
  neighbours: 4
