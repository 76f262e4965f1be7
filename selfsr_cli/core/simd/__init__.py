"""What the compiled loops are made of: a vector type, a cache of machine code, and small linear algebra."""
