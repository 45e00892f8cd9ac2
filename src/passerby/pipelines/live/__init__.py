"""Live cameras: keeping up with them, and writing their rows as they become final."""
