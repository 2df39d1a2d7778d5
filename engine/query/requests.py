"""The parameters of `search` and `duplicates`. Every interface takes their names, defaults, checks and help here."""

import datetime
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, cast

from pixhound.errors import UsageError
from pixhound.query import filters
from pixhound.query.parameters import Image, between, one_of, parameter, parameters_of, several, whole_number
from pixhound.query.tree import And, Condition
from pixhound.query.where import read_where
from pixhound.sources.keys import AnyPath

MAX_MARKS = 500

# A path, a file's bytes, a PIL image, a NumPy array, an earlier hit or a photo's id.
ImageLike = Any


@dataclass(kw_only=True)
class Filters:
    """Making a request checks its values, and joins its filters into `condition`."""

    under: AnyPath | Iterable[AnyPath] | None = parameter(
        (), str, "Only photos in or below a folder, by its path or name.", metavar="DIR", condition=filters.under
    )
    glob: str | Iterable[str] | None = parameter(
        (), str, "Only paths that end like '*.heic' or 'trips/*'.", metavar="PATTERN", condition=filters.glob
    )
    date: str | int | datetime.date | None = parameter(
        None, str, "Only photos taken in 2021, 2021-06 or 2019..2021-06-30.", metavar="WHEN", condition=filters.date
    )
    min_size: str | int | tuple[int, int] | None = parameter(
        None, str, "Only photos at least this large, either way up.", metavar="WxH", condition=filters.min_size
    )
    orientation: str | None = parameter(
        None, str, "Only landscape, portrait or square photos.", metavar="SHAPE", condition=filters.orientation
    )
    tag: str | Iterable[str] | None = parameter(
        (), str, "Only photos that have all of these tags.", metavar="KEYWORD", condition=filters.tag
    )
    where: str | Iterable[str] | None = parameter(
        (), str, "Only photos whose fields pass a test, such as 'iso >= 800'.", metavar="TEST", condition=read_where
    )
    condition: And[Condition] = field(init=False)

    def __post_init__(self) -> None:
        conditions, values = [], vars(self)
        for name, declared in parameters_of(cast(type, type(self))).items():
            if (value := values[name]) is declared.default:
                continue
            if declared.repeats:
                value = several(value)
            elif declared.type is bool:
                value = bool(value)
            values[name] = declared.check(name, value) if declared.check else value
            if declared.condition and (value or not declared.repeats):
                conditions.append(declared.condition(value))
        self.condition = And(tuple(conditions))


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        advice = ": pass an image as like=" if name == "text" else ""
        raise UsageError(f"{name} is a string, not {type(value).__name__}{advice}")
    return value.strip()


def _names(name: str, values: list[Any]) -> list[str]:
    return [part.strip() for value in values for part in _text(name, value).split(",")]


@dataclass
class SearchRequest(Filters):
    text: str | None = parameter(None, str, "Subjects, names, dates, places and colours.", check=_text)
    _: KW_ONLY
    like: ImageLike = parameter(None, Image, "An example image.")
    by: str | None = parameter(None, str, "Compare by scene, colour, texture or neural.", metavar="WHAT", check=_text)
    good: ImageLike = parameter((), Image, "Photos that fit.")
    bad: ImageLike = parameter((), Image, "Photos that do not fit.")
    refine: str | None = parameter(
        None, str, "Learn from marks by kernel or rocchio.", metavar="HOW", check=one_of("kernel", "rocchio")
    )
    alpha: float = parameter(1.0, float, "Rocchio's weight for the query.", check=between(0, 100))
    beta: float = parameter(0.75, float, "Rocchio's weight for good marks.", check=between(0, 100))
    gamma: float = parameter(0.25, float, "Rocchio's weight for bad marks.", check=between(0, 100))
    sort: str | None = parameter(None, str, "Order by a field; -FIELD descends.", metavar="FIELD", check=_text)
    limit: int = parameter(20, int, "How many hits; 0 for all.", short="-n", check=whole_number)
    offset: int = parameter(0, int, "Skip this many hits.", check=whole_number)
    min_score: float | None = parameter(
        None, float, "Leave out hits below this score, from 0 to 1.", check=between(0, 1)
    )
    exact: bool = parameter(False, bool, "Never search approximately, however large the index.")
    visual: bool = parameter(False, bool, "Pass over names, folders, titles, captions, cameras and places.")
    explain: bool = parameter(False, bool, "Show how the text was read, and each term's own score.")
    fields: str | Iterable[str] = parameter(
        (), str, "Fields to show with each hit, or all.", metavar="FIELD", check=_names
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        # Blank text is likelier to be a script's mistake than a wish for everything.
        if self.text == "" and not (self.has_examples or self.condition.children or self.sort):
            raise UsageError("the query is empty: give some words, or leave the text out to list all photos")
        if len(self.good) + len(self.bad) > MAX_MARKS:
            raise UsageError(f"a query takes at most {MAX_MARKS} good and bad marks")

    @property
    def has_examples(self) -> bool:
        return bool(self.like is not None or self.good or self.bad)


@dataclass(kw_only=True)
class DuplicatesRequest(Filters):
    of: ImageLike = parameter(None, Image, "Only this image's copies.")
    threshold: float = parameter(0.9, float, "Least likeness, 0.5 to 1; 1 is identical files.", check=between(0.5, 1))
