# The most accurate, at over ten times the default's time.
extends: balanced
tile: 256
pyramid:
  step: 1.11
patches:
  brightness: 1.6
  flat: 1.5
dictionary:
  levels: 3
linear_mapping:
  spacing: 2
  neighbours: 7
refinement:
  rounds: 20
  step_rounds: 2
  radius: 12
  members: 12
  regroup: 5
  last_threshold: 20
  momentum: 0.65
correction:
  lessons: 120
