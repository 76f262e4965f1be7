# The most accurate, at over ten times the default's time.
extends: balanced
tile: 200
pyramid:
  step: 1.11
  levels: 2
patches:
  brightness: 1.6
  flat: 1.5
  boost: 0.05
dictionary:
  levels: 3
  turns: 5
  leaf: 96
linear_mapping:
  spacing: 2
  neighbours: 5
refinement:
  rounds: 16
  step_rounds: 3
  radius: 9
  members: 12
  last_threshold: 20
  momentum: 0.65
