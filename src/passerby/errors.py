"""The one error that users can put right."""

from passerby.addresses import without_secrets


class InputError(ValueError):
    """Something given to passerby cannot be used. The message is one line: the file, the place and the remedy."""

    def __init__(self, message: str) -> None:
        super().__init__(without_secrets(message))
