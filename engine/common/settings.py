"""What an index is made with. A preset is a row of these settings."""

from typing import NamedTuple

from pixhound.errors import UsageError

SCENE_SIDE = 224  # of the square that the scene network looks at
THUMBNAIL_SIDE = 128
WINDOW = 10  # the side of a texture window, and so of the smallest image


class Settings(NamedTuple):
    """Chosen when an index is made, and stored in it."""

    preset: str
    # The longer side at which colour and texture are measured; 0 measures them on the 128 x 128 thumbnail.
    working_side: int
    palette: str
    classes: int
    sample_photos: int
    sample_windows: int
    seed: int
    # Texture distance uses the query's largest classes only; 0 uses all, on square-rooted counts.
    largest_classes: int
    by: str
    refine: str
    # True: every term must fit, the vocabulary guesses, and marks teach. False: the papers' sums and link weights.
    learned: bool


PRESETS = {
    "default": Settings("default", 0, "everyday", 32, 1024, 2, 0, 0, "scene", "kernel", True),
    "paper": Settings("paper", 720, "corners", 6, 300, 300, 0, 2, "colour", "rocchio", False),
}

ADJUSTABLE = {"classes": (2, 256), "sample_photos": (1, 10_000), "sample_windows": (1, 1000), "seed": (0, 2**32 - 1)}


def choose(preset: str | None, changes: dict[str, int], stored: Settings | None = None) -> Settings:
    """The settings for a new index, or those of an existing one once the request is known to agree with them."""
    if preset is not None and preset not in PRESETS:
        raise UsageError(f"unknown preset {preset!r}: use {' or '.join(PRESETS)}")
    for name, value in changes.items():
        low, high = ADJUSTABLE[name]
        if not low <= value <= high:
            raise UsageError(f"{name} must lie between {low} and {high}, not {value}")
    if stored is None:
        return PRESETS[preset or "default"]._replace(**changes)  # type: ignore[arg-type]
    for name, asked in {"preset": preset or stored.preset, **changes}.items():
        if getattr(stored, name) != asked:
            raise UsageError(
                f"this index was made with {name} {getattr(stored, name)}, not {asked}: "
                "leave the setting out, or make a new index in another folder (--index DIR)"
            )
    return stored
