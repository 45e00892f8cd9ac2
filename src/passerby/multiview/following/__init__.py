"""One chosen target, followed in several views at once."""
