"""The public functions: from a source to tracks and a run folder."""
