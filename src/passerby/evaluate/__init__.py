"""Scores of tracks against ground truth: HOTA, CLEAR and IDF1."""
