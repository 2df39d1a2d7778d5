"""Every failure that pixhound reports on purpose."""


class PixhoundError(Exception):
    """The base of all pixhound errors. Its message is one line that names the cause."""


class UsageError(PixhoundError, ValueError):
    """The call itself is wrong: a bad parameter, an empty query or an unknown word."""


class ImageError(PixhoundError):
    """An image cannot be read."""


class NotIndexedError(PixhoundError):
    """A photo is not in the collection."""


class StoreError(PixhoundError):
    """The index is missing, damaged, read-only or cannot be written."""


class BusyError(StoreError):
    """Another run is changing the collection's photos."""
