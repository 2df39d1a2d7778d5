"""What two files that look alike are to each other, decided at their full size.

The limits here were chosen on rendered pages and public photos, saved through many filters and codecs: each lies
between what the true copies reached and the least that one changed digit, or a slight edit, did.
"""

import enum
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter

from pixhound.duplicates.alignment import Alignment, overlap
from pixhound.duplicates.noise import compressed_like, measure
from pixhound.duplicates.remake import NO_DETAIL, Remake, detail_beyond
from pixhound.images.stored import StoredImage

# In the units of `Errors.surprise`.
_TYPICAL_OF_A_COPY, _WORST_OF_A_COPY, _WORST_IN_COLOUR, _WORST_OF_AN_EXACT_COPY = 1.5, 3.5, 8, 1.5
_CHANGED, _CHANGED_BEYOND_AN_EDIT = 5, 12
_FLAT = 2  # a mean squared gradient
_SAME_TONE = 2.5  # a mean square, so a shift of about one and a half grey levels
_CLEARLY_WORSE = 1.5  # the ratio of errors in remaking a source from its copy, over that in remaking the copy
_NEAR, _NEAR_WHEN_RESIZED = 1.25, 1.45  # that ratio for the copy
# EXIF tags that tell two exposures apart: the time taken and its fraction, a unique id, and the exposure's settings.
_EXPOSURE_TAGS = {36867, 37521, 42016, 33434, 33437, 34855, 37380}
_SOFTEN = ImageFilter.Kernel((3, 3), [1, 2, 1, 2, 4, 2, 1, 2, 1])


class Kinship(enum.Enum):
    DIFFERENT = enum.auto()  # not one picture
    EDITED = enum.auto()  # one picture, but resizing and compressing do not explain the difference
    UNCLEAR = enum.auto()  # either may have been made from the other
    EQUAL = enum.auto()  # each gives the other exactly
    DERIVED = enum.auto()  # the second was made from the first
    SOURCE = enum.auto()  # the first was made from the second


class _Fit(NamedTuple):
    explained: bool  # by resizing and compressing
    changed: bool  # in one place, while the rest is explained


def kinship(first: StoredImage, second: StoredImage, alignment: Alignment) -> Kinship:
    if first.frames > 1 or second.frames > 1:  # only their first frames have been seen
        return Kinship.DIFFERENT
    other_exposure = _exposures_differ(first, second)
    if _same_frame(first, second, alignment):
        forward, backward = Remake(first, second), Remake(second, first)
        if forward.is_exact or backward.is_exact:
            other_exposure = False  # someone has corrected its date
        if not other_exposure and (found := _by_remaking(forward, backward)):
            return found
    return Kinship.DIFFERENT if other_exposure or _changed_beyond_an_edit(first, second, alignment) else Kinship.EDITED


def _exposures_differ(first: StoredImage, second: StoredImage) -> bool:
    ours, theirs = ({extra[1]: extra[2] for extra in each.extras if extra[0] == "exif"} for each in (first, second))
    return any(ours[tag] != theirs[tag] for tag in _EXPOSURE_TAGS & ours.keys() & theirs.keys())


def _same_frame(first: StoredImage, second: StoredImage, alignment: Alignment) -> bool:
    """Whether both show the whole picture, the same way up and in the same proportions, up to rounding."""
    if alignment.turned or any(each.cut_off or each.format == "RAW" for each in (first, second)):
        return False
    (width, height), (other_width, other_height) = first.upright_size, second.upright_size
    return abs(width * other_height - height * other_width) <= 1.5 * max(width, height, other_width, other_height)


def _by_remaking(forward: Remake, backward: Remake) -> Kinship | None:
    """None if the difference is too widespread to say."""
    if forward.is_exact and backward.is_exact:
        fits = [_fit(forward), _fit(backward)]
        if all(fit.explained for fit in fits):
            return Kinship.EQUAL
        return Kinship.DIFFERENT if any(fit.changed for fit in fits) else None
    likelier, other = sorted([forward, backward], key=lambda remake: (not remake.is_exact, remake.sample.ratio))
    fit = _fit(likelier)
    if not fit.explained:
        dithered = forward.source.indexed_colours != forward.target.indexed_colours
        return Kinship.DIFFERENT if fit.changed and not dithered else None
    if not _direction_is_sure(likelier, other):
        return Kinship.UNCLEAR
    return Kinship.DERIVED if likelier is forward else Kinship.SOURCE


def _fit(remake: Remake) -> _Fit:
    brightness, colour = remake.whole()
    typical, worst = brightness.surprise()
    if typical > _TYPICAL_OF_A_COPY or colour.tone.mean() > _SAME_TONE:
        return _Fit(explained=False, changed=False)
    if remake.is_exact:  # then nothing at all may be left over
        explained = colour.surprise(floor=1)[1] <= _WORST_OF_AN_EXACT_COPY
    else:
        # Reducing a page fades its letters, so a changed one stands out less. There is little else on it to err on.
        is_page, scale = np.median(brightness.detail) < _FLAT, min(1, remake.target.area / remake.source.area) ** 0.5
        explained = (
            worst <= _WORST_OF_A_COPY * (scale**1.25 if is_page else 1) and colour.surprise()[1] <= _WORST_IN_COLOUR
        )
    return _Fit(explained and remake.keeps_transparency(), changed=worst > _CHANGED)


def _direction_is_sure(likelier: Remake, other: Remake) -> bool:
    """An enlargement, a dithering or an edit with added grain can give back its own original quite well."""
    source, target = likelier.source, likelier.target
    if likelier.is_exact and not likelier.resizes:
        return True
    if likelier.source_shows_target_steps() or (source.indexed_colours and not target.indexed_colours):
        return False
    if likelier.is_exact:
        return True
    if source.format == "WEBP" and source.lossy and target.format != "WEBP":  # cameras and editors do not write it
        return False
    if likelier.sample.ratio > (_NEAR_WHEN_RESIZED if likelier.resizes else _NEAR):
        return False
    reduces = source.area > target.area
    if reduces and not _is_coarse_jpeg(target) and detail_beyond(source, target) < NO_DETAIL:
        return False
    return other.sample.ratio >= _CLEARLY_WORSE * max(1, likelier.sample.ratio)


def _is_coarse_jpeg(image: StoredImage) -> bool:
    """Coarse enough that an enlargement of it would show its steps."""
    return image.jpeg_options is not None and float(np.median(image.jpeg_options["qtables"][0])) >= 8


def _changed_beyond_an_edit(first: StoredImage, second: StoredImage, alignment: Alignment) -> bool:
    """Whether some place still differs once they are aligned, and one has been given the other's tones."""
    ours, theirs = overlap(first.upright().convert("L"), second.upright().convert("L"), alignment)
    scale = (second.area / first.area) ** 0.5 * (1 + (alignment.fit[0] + alignment.fit[2]) / 2)
    if scale < 1:  # the second has the fewer pixels, so compare at its size
        size = max(1, round(ours.width * scale)), max(1, round(ours.height * scale))
        ours, theirs = (image.resize(size, Image.Resampling.LANCZOS) for image in (ours, theirs))
    coarser = max(first, second, key=coarseness)

    def stands_out(given: Image.Image, wanted: Image.Image) -> bool:
        predicted = _with_tones_of(given, wanted)
        errors = measure(*(each.filter(_SOFTEN) for each in (predicted, compressed_like(predicted, coarser), wanted)))
        # Both files bring noise here, and a block that is only lighter or darker has been edited, not replaced.
        errors = errors._replace(found=errors.found - errors.tone.clip(0), expected=2 * errors.expected)
        return errors.surprise()[1] > _CHANGED_BEYOND_AN_EDIT

    # Whichever has had its highlights or shadows clipped can be predicted from the other, but not the reverse.
    return stands_out(theirs, ours) and stands_out(ours, theirs)


def coarseness(image: StoredImage) -> float:
    """The mean step of its compression, in grey levels; 0 if it is lossless."""
    return float(np.mean(image.jpeg_options["qtables"][0])) if image.jpeg_options else 20 * image.lossy


def _with_tones_of(image: Image.Image, model: Image.Image) -> Image.Image:
    """The image through the rising curve that gives it the model's histogram."""
    counts, wanted = np.array(image.histogram()), np.cumsum(model.histogram())
    return image.point(wanted.searchsorted(counts.cumsum() - counts / 2).clip(0, 255).tolist())
