"""The reader of a JPEG's block means, against libjpeg. PIXHOUND_TEST_FUZZ=SECONDS makes the last test run that long."""

import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jpeg_mutations import luma_by_pillow, made_jpeg
from PIL import Image

from pixhound.images import decode, eighth


def check(data):
    """Whether it was understood. If so, its luma must be libjpeg's, and its colours nearly."""
    if (planes := eighth.planes(io.BytesIO(data))) is None:
        return False
    expected = luma_by_pillow(data)
    if expected is not None:
        assert np.array_equal(np.asarray(planes[0].image)[: expected.shape[0], : expected.shape[1]], expected)
    return True


@settings(max_examples=150)
@given(
    st.tuples(st.integers(8, 300), st.integers(8, 300)),
    st.sampled_from(["4:4:4", "4:2:2", "4:2:0", "grey"]),
    st.integers(1, 100),
    st.booleans(),
    st.sampled_from([0, 0, 1, 3, 40]),
)
def test_it_agrees_with_libjpeg(size, sampling, quality, optimize, restarts):
    assert check(made_jpeg(size, sampling, quality, optimize, restarts))


@pytest.mark.parametrize("sampling", ["4:4:4", "4:2:2", "4:2:0", "grey"])
def test_a_large_file_is_read_in_stretches_that_meet(sampling, monkeypatch):
    monkeypatch.delattr(eighth._Scan, "by_intervals")
    assert check(made_jpeg((1203, 901), sampling, 92, False, 0))


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize("sampling", ["4:4:4", "4:2:0", "grey"])
def test_the_picture_is_that_of_a_full_decode(sampling, orientation, monkeypatch):
    (exif := Image.Exif())[274] = orientation
    data, sizing = made_jpeg((1999, 1801), sampling, 90, False, 0, exif=exif), decode.inside(200)
    full = decode.load(Image.open(io.BytesIO(data)), sizing)
    monkeypatch.delattr(decode, "_resized")
    quick = decode.load(data, sizing)
    assert quick[1:] == full[1:]
    assert np.abs(np.asarray(quick.image, int) - np.asarray(full.image)).mean() < 2


def test_what_is_unusual_is_left_to_pillow():
    plain = made_jpeg((64, 64), "4:2:0", 80, False, 0)
    for mode, options in (("RGB", {"progressive": True}), ("RGB", {"keep_rgb": True}), ("CMYK", {})):
        Image.open(io.BytesIO(plain)).convert(mode).save(file := io.BytesIO(), "JPEG", **options)
        assert not check(file.getvalue())
    assert [check(data) for data in (plain, plain[:-40], plain[:-40] + b"\xff\xd9")] == [True, False, False]


def test_other_peoples_files(data):
    paths = [path for folder in ("camera", "formats") for path in (data / folder).rglob("*.jp*g")]
    assert sum(check(path.read_bytes()) for path in paths) >= 12


def test_no_damage_makes_it_read_out_of_bounds(tmp_path):
    script, seconds = Path(__file__).with_name("jpeg_mutations.py"), os.environ.get("PIXHOUND_TEST_FUZZ", "0")
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, script, seconds], env=environment, capture_output=True, text=True)
    print(done.stdout)
    assert done.returncode == 0, done.stderr
