# The most accurate, at about ten times the default's time.
extends: balanced
tile: 200
pyramid:
  step: 1.14
patches:
  flat: 1
  boost: 0.04
dictionary:
  levels: 4
  turns: 6
  leaf: 96
linear_mapping:
  spacing: 2
lrmr:
  spacing: 2
refinement:
  rounds: 20
  step_rounds: 2
