# The most accurate, at about ten times the default's time.
extends: balanced
tile: 200
pyramid:
  step: 1.13
patches:
  flat: 1
dictionary:
  levels: 4
  leaf: 96
linear_mapping:
  spacing: 2
  neighbours: 6
refinement:
  rounds: 12
