# Wang et al.'s low-rank matrix recovery, with the paper's parameters and degradation.
extends: paper-single-pyramid
method: lrmr
degradation:
  resample: point
pyramid:
  levels: 3
  overshoot: 2
lrmr:
  spacing: 1
  neighbours: 16
  weights: similarity
  decay: 100
  sparsity: 0.2
  norm: l1
  agreement: 0
  iterations: 12
  penalty_growth: 1.5
back_projection:
  iterations: 3
  anchor: 0.01
