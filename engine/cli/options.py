"""Options that several commands share."""

import enum
import inspect
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pixhound.query.parameters import Image, Parameter, parameters_of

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
Workers = Annotated[int | None, option(metavar="N", help="Threads [default: one per core].")]
Scheduler = Annotated[str | None, option(metavar="ADDRESS", help="Decode on a Dask cluster (needs the cluster extra).")]
Quiet = Annotated[bool, option("--quiet", "-q", help="No progress bar and no summary.")]


def with_options_of(request_type: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command an option for each keyword parameter of a request type. It receives them as `**parameters`."""

    def decorate(command: Any) -> Any:
        signature, offered = inspect.signature(command), inspect.signature(request_type).parameters
        own = list(signature.parameters.values())[:-1]
        added = [_option(name, each) for name, each in parameters_of(request_type).items()]
        added = [each for each in added if offered[each.name].kind == each.KEYWORD_ONLY]
        ordered = sorted([*added, *own], key=lambda each: each.kind)  # arguments, the request's options, its own
        command.__signature__ = signature.replace(parameters=ordered)
        command.__annotations__ = {each.name: each.annotation for each in ordered}
        return command

    return decorate


def _option(name: str, declared: Parameter) -> inspect.Parameter:
    is_image = declared.type is Image
    kind: Any = str if is_image else declared.type
    flags = [f"--{name.replace('_', '-')}", *filter(None, [declared.short])]
    remark = " Repeat for more." if declared.repeats else " - reads it from stdin." if is_image else ""
    details = option(*flags, help=declared.help + remark, metavar="IMAGE" if is_image else declared.metavar)
    kind = list[kind] if declared.repeats else kind
    annotation: Any = Annotated[kind | None, details]
    default = None if declared.repeats else declared.default
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def collection(index: str | None, **settings: Any) -> "Collection":
    from pixhound.collection import Collection

    return Collection(index, **settings)


def image_argument(value: str | None) -> str | bytes | None:
    """`-` reads the image from standard input."""
    return sys.stdin.buffer.read() if value == "-" else value
