"""Which files are inputs, what their outputs are called, and which outputs are orphans."""
