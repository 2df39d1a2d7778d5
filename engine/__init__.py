"""pixhound: search photo collections by example, by colours and where they are, or by keywords."""

from typing import TYPE_CHECKING, Any

from pixhound.errors import BusyError, ImageError, NotIndexedError, PixhoundError, StoreError, UsageError

if TYPE_CHECKING:
    from pixhound.collection import Collection
    from pixhound.results import Hit, Hits

__version__ = "0.4.0"
__all__ = [
    "BusyError",
    "Collection",
    "Hit",
    "Hits",
    "ImageError",
    "NotIndexedError",
    "PixhoundError",
    "StoreError",
    "UsageError",
]


def __getattr__(name: str) -> Any:
    """Load NumPy and LMDB only when they are needed, so that `pixhound --help` starts at once."""
    if name not in __all__:
        raise AttributeError(f"module 'pixhound' has no attribute {name!r}")
    from pixhound import collection, results

    return getattr(collection if name == "Collection" else results, name)
