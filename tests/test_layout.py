"""The source keeps to docs/architecture.md, and all of it reaches a wheel."""

import ast
import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
CONVENIENCES = {("results", "images"), ("collection", "web")}  # named under the table


def test_a_module_imports_only_from_the_rows_above_its_own():
    table = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    rows = {name: row for row, cell in enumerate(table) for name in re.findall(r"`(\w+)", cell)}
    upwards = set()
    for file in (file for top in ("engine", "kernels", "bench") for file in (ROOT / top).rglob("[!_]*.py")):
        own = Path(*file.relative_to(ROOT).with_suffix("").parts[file.is_relative_to(ROOT / "engine") :]).parts[0]
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("pixhound."):
                upwards |= {(own, other) for other in node.module.split(".")[1:2] if rows[other] > rows[own]}
    assert upwards == CONVENIENCES


def test_every_data_file_is_packaged():
    patterns = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["package-data"]["pixhound"]
    packaged = {file for pattern in patterns for file in (ROOT / "engine").glob(pattern)}
    visible = (file for file in (ROOT / "engine").rglob("[!.]*") if file.is_file() and "__pycache__" not in file.parts)
    assert {file for file in visible if file.suffix != ".py"} == packaged
