"""Find inputs, name outputs, decide what is due, and do it here or on a cluster."""
