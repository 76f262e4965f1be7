"""Denoising and deblocking, before the input is enlarged."""
