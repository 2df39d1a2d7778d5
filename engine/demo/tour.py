"""Each kind of search, run on the drawn scenes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from pixhound.collection import Collection
from pixhound.demo.scenes import KINDS, draw_folder
from pixhound.images.sheet import contact_sheet, save
from pixhound.results import Hits

_EACH = 12


class Tour(NamedTuple):
    photos: Collection
    searches: dict[str, Hits]  # by the command that would run them
    sheet: Path


def run_tour(folder: Path, tell: Callable[[str], None]) -> Tour:
    tell(f"Drawing {_EACH * len(KINDS)} landscapes in {folder / 'scenes'}")
    scenes = {path.name: path for path in draw_folder(folder / "scenes", _EACH)}
    tell("Indexing them (the first run also compiles the kernels)")
    photos = Collection(folder / "index")
    photos.index(folder / "scenes")
    photos.tag("holiday", scenes["coast-01.jpg"], scenes["coast-02.jpg"])
    searches = {}
    queries: list[dict[str, Any]] = [
        {"text": "evening sky"},
        {"text": "blue top, green bottom"},
        {"like": "snow-01.jpg"},
        {"like": "desert-01.jpg", "by": "colour"},
        {"like": "forest-01.jpg", "by": "texture"},
        {"text": "blue top", "good": "desert-02.jpg", "bad": "snow-02.jpg"},
        {"text": "holiday"},
    ]
    for query in queries:
        command = " ".join(f'"{value}"' if name == "text" else f"--{name} {value}" for name, value in query.items())
        parameters: dict[str, Any] = {name: scenes.get(value, value) for name, value in query.items()}
        searches[f"pixhound search {command}"] = photos.search(**parameters, limit=6)
    save(contact_sheet(searches, columns=6), sheet := folder / "contact-sheet.png")
    return Tour(photos, searches, sheet)
