# The default: accurate and quick.
method: linear-mapping
edges: mirror
pyramid:
  step: 1.25
  levels: 6
lrmr:
  sparsity: 0.2
