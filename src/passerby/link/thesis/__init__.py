"""The methods of Wang's chapters 3 (GCAST) and 4 (BQPT), on one hierarchy of tracklets."""
