"""Options that several commands share."""

import enum
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from pixhound.collection import Collection


class ReportFormat(enum.StrEnum):
    table = "table"
    json = "json"


class ListFormat(enum.StrEnum):
    table = "table"
    paths = "paths"
    json = "json"
    csv = "csv"


def option(*names: str, help: str, metavar: str | None = None, **more: Any) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, **more)


Index = Annotated[
    str | None,
    option("--index", metavar="DIR", help="The index folder [default: $PIXHOUND_INDEX, else your data folder]."),
]
Format = Annotated[ReportFormat, option("--format", help="How to print the report.")]
Null = Annotated[bool, option("-0", "--null", help="Print bare paths, each ended by a NUL, for xargs -0.")]
Sheet = Annotated[str | None, option(metavar="FILE.png", help="Also save a contact sheet.")]
Good = Annotated[list[str] | None, option(metavar="IMAGE", help="A photo that fits; repeat for more.")]
Bad = Annotated[list[str] | None, option(metavar="IMAGE", help="A photo that does not; repeat for more.")]
Under = Annotated[list[str] | None, option(metavar="DIR", help="Only photos in or below this folder; repeat for more.")]
Glob = Annotated[
    list[str] | None, option(metavar="PATTERN", help="Only paths that end like '*.heic' or 'trips/*'; repeat for more.")
]
Date = Annotated[
    str | None, option(metavar="WHEN", help="Only photos taken in 2021, 2021-06, 2021-06-30 or 2019..2021.")
]
MinSize = Annotated[str | None, option(metavar="WxH", help="Only photos at least this large, either way up.")]
Orientation = Annotated[str | None, option(metavar="SHAPE", help="Only landscape, portrait or square photos.")]
Tag = Annotated[list[str] | None, option(metavar="KEYWORD", help="Only photos with this tag; repeat to need several.")]
Workers = Annotated[int | None, option(metavar="N", help="Threads [default: one per core].")]
Scheduler = Annotated[str | None, option(metavar="ADDRESS", help="Decode on a Dask cluster (needs the cluster extra).")]
Quiet = Annotated[bool, option("--quiet", "-q", help="No progress bar and no summary.")]


def collection(index: str | None, **settings: Any) -> "Collection":
    from pixhound.collection import Collection

    return Collection(index, **settings)


def image_argument(value: str | None) -> str | bytes | None:
    """`-` reads the image from standard input."""
    return sys.stdin.buffer.read() if value == "-" else value
