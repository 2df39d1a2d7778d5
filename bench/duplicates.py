"""Duplicate finding on edited copies hidden among other photos, beside pHash and PDQ at their best."""

import shutil
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageEnhance

from pixhound.bench import measure, peers, samples, spares
from pixhound.bench.report import Results, Row, bars
from pixhound.collection import Collection
from pixhound.demo.scenes import KINDS, draw_folder
from pixhound.images.decode import inside, load

Random = np.random.Generator
_SAME_SOURCE = 6  # bits
_MOST_LISTED = 40


def _resized(image: Image.Image, random: Random) -> Image.Image:
    scale = random.uniform(0.4, 0.8)
    return image.resize((round(image.width * scale), round(image.height * scale)), Image.Resampling.LANCZOS)


def _cropped(image: Image.Image, random: Random) -> Image.Image:
    left, top, right, bottom = random.uniform(0, 0.08, 4) * (image.size * 2)
    return image.crop((round(left), round(top), round(image.width - right), round(image.height - bottom)))


# Each edit, with the file type and quality that it is saved at.
EDITS: dict[str, tuple[Callable[[Image.Image, Random], Image.Image], str, int]] = {
    "resized": (_resized, "jpg", 85),
    "recompressed": (lambda image, _: image, "jpg", 30),
    "brightened": (lambda image, random: ImageEnhance.Brightness(image).enhance(random.uniform(1.1, 1.3)), "jpg", 85),
    "cropped": (_cropped, "jpg", 85),
    "mirrored": (lambda image, _: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT), "jpg", 85),
    "turned": (lambda image, random: image.rotate(random.choice([90, 270]), expand=True), "jpg", 85),
    "converted": (lambda image, _: image, "webp", 75),
}


def _prepare(sources: list[Path], folder: Path, edited: int) -> list[tuple[Path, int, str]]:
    """Every file, with the number of its original and its edit."""
    folder.mkdir()
    files = []
    for number, source in enumerate(sources):
        files.append((Path(shutil.copyfile(source, folder / f"{number}{source.suffix}")), number, ""))
        if number < edited:
            image, random = load(source, inside(2000)).image, np.random.default_rng(number)
            for name, (edit, kind, quality) in EDITS.items():
                edit(image, random).save(path := folder / f"{number}-{name}.{kind}", quality=quality)
                files.append((path, number, name))
    return files


def _judge(name: str, pairs: set[tuple[int, int]], files: list[tuple[Path, int, str]]) -> Row:
    """Recall is over copies paired with their original; precision is over all pairs reported."""
    originals = {number: at for at, (_, number, edit) in enumerate(files) if not edit}
    found = [(edit, (originals[number], at) in pairs) for at, (_, number, edit) in enumerate(files) if edit]
    right = sum(files[first][1] == files[second][1] for first, second in pairs)
    row: Row = {
        "method": name,
        "recall": float(np.mean([hit for _, hit in found])),
        "precision": right / max(len(pairs), 1),
    }
    row["misses"] = sum(not hit for _, hit in found)
    return row | {name: float(np.mean([hit for edit, hit in found if edit == name])) for name in EDITS}


def _hashes(paths: list[Path]) -> NDArray[np.uint64]:
    return np.packbits(np.array(peers.on_all_cores(peers.phash, paths), bool), axis=1).view(np.uint64).ravel()


def _distinct(sources: list[Path]) -> list[Path]:
    """Public sets share photos, and finding those would count as an error. The peer judges which they are."""
    hashes = _hashes(sources)
    return [
        path
        for at, path in enumerate(sources)
        if np.bitwise_count(hashes[:at] ^ hashes[at]).min(initial=64) > _SAME_SOURCE
    ]


def _by_hashes(name: str, hash: Callable[[Path], NDArray[np.bool_]], files: list[tuple[Path, int, str]]) -> Row:
    """Two files are as near as the best of one's eight mirrorings and turns is to the other."""
    bits = np.array(peers.on_all_cores(hash, [path for path, _, _ in files]))
    hashes, furthest, close = np.packbits(bits, axis=2).view(np.uint64), 3 * bits.shape[2] // 8, []
    for first, own in enumerate(hashes):
        distances = np.bitwise_count(hashes[first + 1 :, :1] ^ own).sum(axis=2).min(axis=1, initial=furthest)
        close += [(first, first + 1 + at, distances[at]) for at in np.flatnonzero(distances < 0.8 * furthest).tolist()]
    rows = [
        _judge(f"{name}, {most} bits", {(a, b) for a, b, bits in close if bits <= most}, files)
        for most in range(0, round(0.8 * furthest), 2)
    ]
    return max(rows, key=lambda row: row["recall"] * row["precision"] / (row["recall"] + row["precision"] + 1e-9))


def run(scratch: Path, folders: list[Path], edited: int, others: int, families: int) -> Results:
    sources = [path for folder in folders for path in samples.photos_in(folder)]
    sources = sources or draw_folder(scratch / "drawn", -(-(edited + others) // len(KINDS)), (384, 256))
    has_phash = "ImageHash pHash" in peers.installed()
    sources = _distinct(sources) if has_phash else sources
    sources = [sources[at] for at in np.random.default_rng(0).permutation(len(sources))]
    safety, summary = spares.run(scratch, sources, families)
    sources = sources[: edited + others]
    files = _prepare(sources, scratch / "photos", edited)
    positions = {path: at for at, (path, _, _) in enumerate(files)}
    photos = Collection(scratch / "index")
    photos.index(scratch / "photos")
    groups: list[list[int]] = []
    took = measure.seconds(
        lambda: groups.extend(sorted(positions[Path(copy.key)] for copy in group) for group in photos.duplicates())
    )
    pairs = {(first, second) for group in groups for at, first in enumerate(group) for second in group[at + 1 :]}
    rows = [_judge("pixhound", pairs, files)]
    rows += [_by_hashes("pHash", peers.phashes, files)] if has_phash else []
    rows += [_by_hashes("PDQ", peers.pdq_hashes, files)] if find_spec("pdqhash") else []
    joined = {tuple(numbers) for group in groups if len(numbers := sorted({files[at][1] for at in group})) > 1}
    title = (
        f"{len(EDITS)} edits of {min(edited, len(sources)):,} photos, among {max(0, len(sources) - edited):,} others"
    )
    notes = [f"pixhound took {took:.1f} s for {len(files):,} files. Each hash has the threshold with the best F1."]
    notes += [f"Counted as wrong: {len(joined)} groups join sources, such as:"] * bool(joined)
    notes += ["  " + ", ".join(str(sources[number]) for number in numbers) for numbers in sorted(joined)[:_MOST_LISTED]]
    chart = bars(
        "Recall by edit",
        [{"edit": e, **{r["method"]: r[e] for r in rows}} for e in EDITS],
        "edit",
        [r["method"] for r in rows],
        "recall",
    )
    return Results({title: rows, "What is called spare": safety}, [chart], [summary, *notes])
