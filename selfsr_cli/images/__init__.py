"""Files to frames and back, with their metadata. `formats` and `record` load no numeric library."""
