"""Checking a run by eye: its most doubtful links, and the corrections that answer them."""
