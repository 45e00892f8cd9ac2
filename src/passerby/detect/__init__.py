"""Finding people, or other things, in a picture."""
