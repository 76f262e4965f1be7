"""Finding out what happened to an image, and undoing its noise and compression."""
