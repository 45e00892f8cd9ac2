"""Tracks drawn on their pictures."""
