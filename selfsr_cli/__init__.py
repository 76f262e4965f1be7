"""Upscale images by learning from each image itself."""
