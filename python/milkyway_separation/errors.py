"""The package raises these, with the messages that the program prints."""


class InputError(ValueError):
    """A file or an argument is wrong. For a file, the message names the line and the cause."""


class InputWarning(UserWarning):
    """Input looks doubtful, but was used."""
