# The default: accurate and quick.
method: linear-mapping
sharpen: 1
denoise: 1
edges: mirror
alpha: transparency
tile: 208
chroma: 1.0
pyramid:
  step: 1.19
  levels: 1
  kind: double
  interpolation: lanczos
  overshoot: 0
patches:
  size: 5
  features: 15
  brightness: 1.2
  flat: 2.5
  thinning: 1
  taper: 0.4
  boost: 0.02
  doubt: 0.01
dictionary:
  spacing: 2
  grows: true
  levels: 2
  leaf: 96
linear_mapping:
  spacing: 5
  neighbours: 4
  weights: ridge
  ridge: 10
  ridge_growth: 0.08
  decay: 20
lrmr:
  spacing: 3
  neighbours: 6
  weights: similarity
  ridge: 10
  ridge_growth: 0.08
  decay: 20
  sparsity: 0.35
  norm: l1
  agreement: 60
  iterations: 8
  penalty_growth: 2
back_projection:
  iterations: 1
  spread: inverse
  anchor: 0
refinement:
  rounds: 2
  step_rounds: 0
  size: 6
  stride: 4
  radius: 4
  members: 8
  regroup: 4
  first_threshold: 60
  last_threshold: 42
  momentum: 0.8
  anchor: 0.02
correction:
  lessons: 0
  pixels: 32000
  steps: 100
  width: 32
  thorough: false
