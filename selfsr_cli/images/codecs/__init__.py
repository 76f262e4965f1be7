"""One module for each file format: a `Reader`, and `write` where the format is written. Imported when needed."""
