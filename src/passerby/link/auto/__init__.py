"""The default method: every cue is a log-likelihood ratio, with statistics learned from the video itself."""
