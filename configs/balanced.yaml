# The default: accurate and quick.
method: linear-mapping
edges: mirror
tile: 160
chroma: 1.0
pyramid:
  step: 1.25
  levels: 2
  kind: double
  interpolation: lanczos
  overshoot: 0
patches:
  size: 5
  features: 15
  brightness: 1.2
  flat: 2
  taper: 0.4
  boost: 0
  doubt: 0.01
dictionary:
  spacing: 1
  grows: true
  levels: 2
  turns: 0
  leaf: 48
linear_mapping:
  spacing: 3
  neighbours: 5
  weights: ridge
  ridge: 20
  ridge_growth: 0.15
  decay: 20
lrmr:
  spacing: 3
  neighbours: 6
  weights: similarity
  ridge: 20
  ridge_growth: 0.15
  decay: 20
  sparsity: 0.3
  norm: l1
  iterations: 8
  penalty_growth: 2
back_projection:
  iterations: 1
  spread: inverse
  anchor: 0
refinement:
  rounds: 0
  step_rounds: 0
  size: 6
  stride: 4
  radius: 12
  members: 12
  regroup: 4
  first_threshold: 60
  last_threshold: 20
  momentum: 0.5
  anchor: 0.02
