"""What the package raises, beside Python's own exceptions."""


class TapError(RuntimeError):
    """The tap cannot be read, or the remote cannot be served."""


class LibraryError(TapError):
    """No installed cupost was found that has what this package needs."""


class ChainError(ValueError):
    """The chain has a mistake, or cannot run on this array."""


class ControlError(RuntimeError):
    """The application cannot be reached, or has refused."""
