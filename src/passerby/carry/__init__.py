"""Carrying people from their own pixels through the frames in which no detector found them."""
