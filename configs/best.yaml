# The most accurate, at over ten times the default's time.
extends: balanced
tile: 256
pyramid:
  step: 1.11
patches:
  brightness: 1.6
  flat: 3
  thinning: 0
dictionary:
  spacing: 1
  levels: 3
  leaf: 48
linear_mapping:
  spacing: 3
  neighbours: 6
refinement:
  rounds: 15
  step_rounds: 1
  radius: 10
  members: 14
  regroup: 8
  first_threshold: 80
  last_threshold: 20
  momentum: 0.7
correction:
  lessons: 80
  pixels: 32
  steps: 150
  width: 96
  thorough: true
