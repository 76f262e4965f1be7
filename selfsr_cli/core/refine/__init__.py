"""What improves on a prediction: non-local low-rank regularisation, and the residual network of `best`."""
