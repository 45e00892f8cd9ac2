"""How boxes and cameras move."""
