"""One picture in, one out: sizes, frames and pages. Batches, evaluation and the Python interface share it."""
