"""The forward model, from the wanted image to the input: its parameters, operator, adjoint and inverse."""
