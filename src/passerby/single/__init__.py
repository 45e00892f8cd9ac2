"""Following one chosen target, whatever it is."""
