"""The fit of the degradation estimator. scripts/fit_estimator.py runs it."""
