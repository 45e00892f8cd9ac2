"""The one error that users can put right."""


class InputError(ValueError):
    """Something given to passerby cannot be used. The message is one line: the file, the place and the remedy."""
