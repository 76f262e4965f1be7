"""Judging an upscaler: the work of `degrade`, `evaluate` and `compare`."""
