# Bevilacqua et al.'s linear mapping, with the paper's parameters and degradation.
extends: balanced
method: linear-mapping
tile: 192
chroma: 100
degradation:
  blur: 1
  resample: bicubic
  noise: 0
  compression: 0
  hard_edges: false
pyramid:
  step: 1.25
  levels: 6
  kind: double
  interpolation: bicubic
  overshoot: 1
patches:
  size: 5
  features: 24
  brightness: 0
  flat: 0
  thinning: 0
  taper: 0
  boost: 0
  doubt: 0
dictionary:
  spacing: 1
  grows: true
  levels: 80
  leaf: 4096
linear_mapping:
  spacing: 1
  neighbours: 12
  weights: ridge
  ridge: 80
  ridge_growth: 0
  decay: 20
back_projection:
  iterations: 60
  spread: adjoint
  anchor: 0
refinement:
  rounds: 0
