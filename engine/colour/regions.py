"""The five regions of an image, and the places made of them."""

import math

REGIONS = ("centre", "top-left", "top-right", "bottom-left", "bottom-right")

# A place is a sorted tuple of region numbers. The empty place is the whole image.
Place = tuple[int, ...]
ANYWHERE: Place = ()
PLACES: dict[str, Place] = {
    **{name: (number,) for number, name in enumerate(REGIONS)},
    "top": (1, 2),
    "bottom": (3, 4),
    "left": (1, 3),
    "right": (2, 4),
    "surround": (1, 2, 3, 4),
}

_CENTRE_AREA = math.pi * 0.3**2
AREAS = (_CENTRE_AREA, *[(1 - _CENTRE_AREA) / 4] * 4)


def weights(place: Place) -> dict[int, float]:
    """Each region's part in a place: equal in a named place, and by area in the whole image."""
    return dict.fromkeys(place, 1 / len(place)) if place else dict(enumerate(AREAS))


def place_name(place: Place) -> str:
    for name, regions in PLACES.items():
        if regions == place:
            return name
    return "+".join(REGIONS[region] for region in place)
