# The quickest: for large batches.
extends: balanced
