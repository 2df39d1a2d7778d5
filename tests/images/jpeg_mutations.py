"""Feeds the JPEG kernels seeded, damaged files: 3,000 of them, or as many as fit in the seconds given."""

import io
import random
import sys
import time

import numpy as np
from PIL import Image


def made_jpeg(size, sampling, quality, optimize, restarts, **more):
    chance = np.random.default_rng(size)
    smooth = Image.fromarray(chance.integers(0, 256, (9, 9, 3), np.uint8)).resize(size, Image.Resampling.BICUBIC)
    grain = chance.normal(0, 1, (size[1], size[0], 3)) * np.linspace(0, 30, size[0])[:, None]
    image = Image.fromarray((np.asarray(smooth) + grain).clip(0, 255).astype(np.uint8))
    options = {"quality": quality, "optimize": optimize, "restart_marker_blocks": restarts, **more}
    options |= {} if sampling == "grey" else {"subsampling": sampling}
    (image.convert("L") if sampling == "grey" else image).save(file := io.BytesIO(), "JPEG", **options)
    return file.getvalue()


def luma_by_pillow(data):
    """None if Pillow cannot read it, or it is too small to draw at an eighth."""
    try:
        image = Image.open(io.BytesIO(data))
        if min(image.size) < 8:
            return None
        image.draft("L", (image.width // 8, image.height // 8))
        return np.asarray(image)
    except (OSError, SyntaxError):
        return None


def mutated(data, chance):
    data, header = bytearray(data), data.index(b"\xff\xda") + 14
    for _ in range(chance.choice([1, 1, 2, 5, 30])):
        frame = max(0, data.find(b"\xff\xc0"))
        at = chance.choice([chance.randrange(header), frame + chance.randrange(19), chance.randrange(len(data) + 1)])
        size = chance.choice([1, 2, 8, 300])
        match chance.randrange(7):
            case 0 | 1:
                data[at : at + 1] = chance.randbytes(1)
            case 2:
                data[at : at + 1] = bytes([chance.choice([0, 1, 2, 3, 4, 0x11, 0x12, 0x21, 0x22, 0x41, 0x44, 0xFF])])
            case 3:
                del data[at : at + size]
            case 4:
                data[at:at] = chance.choice([b"\xff\0" * size, bytes(size), bytes([255, 0xD0 + chance.randrange(11)])])
            case 5:
                data[at : at + size] = chance.randbytes(size)
            case 6:
                data[max(at, header) :] = b"\xff\xd9"
    return bytes(data)


def main(seconds):
    from pixhound.images import eighth
    from pixhound.kernels import jpeg as kernels

    try:  # the checks must really be on
        kernels.means(np.zeros(4, np.uint8), *[np.zeros(1, np.uint16), np.zeros((1, 2, 272), np.uint8)],
                      np.zeros((1, 1), np.uint32), 0, 1, 0, 1, 1)  # fmt: skip
        sys.exit("an index out of bounds went unnoticed")
    except IndexError:
        pass
    eighth._OVERLAP = 8 * 300  # so that small files are read in stretches too
    chance, start = random.Random(0), time.monotonic()
    seeds = [
        made_jpeg((chance.randint(8, 200), chance.randint(8, 200)), sampling, chance.choice([5, 75, 100]), *options)
        for sampling in ("4:4:4", "4:2:2", "4:2:0", "grey")
        for options in [(False, 0), (True, 0), (False, 1), (True, 5)] * 3
    ]
    tried = understood = 0
    while tried < 3000 or time.monotonic() - start < seconds:
        tried += 1
        if planes := eighth.planes(io.BytesIO(data := mutated(chance.choice(seeds), chance))):
            understood += 1
            if (expected := luma_by_pillow(data)) is not None:
                luma = np.asarray(planes[0].image)[: expected.shape[0], : expected.shape[1]]
                assert np.array_equal(luma, expected), f"file {tried} differs from libjpeg's"
    print(f"{tried:,} files, of which {understood:,} were read")
    assert understood > tried / 20


if __name__ == "__main__":
    main(float(sys.argv[1]))
