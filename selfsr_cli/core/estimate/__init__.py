"""Blind estimation of an image's blur, noise, compression and kind of content."""
