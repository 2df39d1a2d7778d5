"""All of the source reaches a wheel."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_every_data_file_is_packaged():
    patterns = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["package-data"]["pixhound"]
    packaged = {file for pattern in patterns for file in (ROOT / "engine").glob(pattern)}
    visible = (file for file in (ROOT / "engine").rglob("[!.]*") if file.is_file() and "__pycache__" not in file.parts)
    assert {file for file in visible if file.suffix != ".py"} == packaged
