"""The package raises these, with the messages that the program prints."""


class InputError(ValueError):
    """A file or an argument is wrong. For a file, the message names the line and the cause."""


class ForeignFormat(InputError):
    """Only astropy reads the table. The arguments are the message and astropy's name for it."""

    def __str__(self) -> str:
        return str(self.args[0])


class DeviceError(RuntimeError):
    """No OpenCL device can be used, or the one in use failed."""


class InputWarning(UserWarning):
    """Input looks doubtful, but was used."""
