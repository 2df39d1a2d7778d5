"""The command line: parse, call `Collection`, print."""

import gc
import importlib
import os
import sys
from typing import Annotated

import typer

import pixhound
from pixhound.cli.output import emit
from pixhound.common.text import printable

# Each command and the module that defines it. Only the one asked for is loaded.
_COMMANDS = {
    "demo": "showcase",
    "index": "indexing",
    "search": "search",
    "describe": "reports",
    "duplicates": "duplicates",
    "serve": "showcase",
    "token": "showcase",
    "feedback": "keywords",
    "tag": "keywords",
    "untag": "keywords",
    "undo": "keywords",
    "keywords": "keywords",
    "remove": "indexing",
    "relocate": "indexing",
    "train": "indexing",
    "info": "reports",
    "check": "reports",
    "export": "reports",
    "bench": "bench",
}


def _print_version(asked: bool) -> None:
    if asked:
        print(f"pixhound {pixhound.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
    index: Annotated[
        str | None, typer.Option(metavar="DIR", help="The index folder; it may also follow the command.")
    ] = None,
) -> None:
    """Search photos by example, by colours and where they are, or by keywords.

    \b
      pixhound demo
      pixhound index ~/Pictures
      pixhound search "sunset over the sea"
      pixhound search "white centre, blue surround"
      pixhound search --like a.jpg
    """
    if index is not None:
        os.environ["PIXHOUND_INDEX"] = index


def application(first_argument: str = "") -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for name in [first_argument] if first_argument in _COMMANDS else _COMMANDS:
        command = getattr(importlib.import_module(f"pixhound.cli.{_COMMANDS[name]}"), name)
        app.add_typer(command, name=name) if isinstance(command, typer.Typer) else app.command(name)(command)
    return app


def main() -> None:
    # Imports make many objects and no garbage. This and the freeze below save over a fifth of a cold search.
    gc.set_threshold(200_000)
    if sys.argv[1:2] != ["bench"]:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin on the cores that our workers need
    try:
        try:
            application("".join(sys.argv[1:2]))(prog_name="pixhound")
        finally:
            gc.freeze()  # spares the collection that Python runs on its way out
            emit(b"", flush=True)
    except (pixhound.PixhoundError, OSError, MemoryError) as error:
        print(*map(printable, f"pixhound: {str(error) or 'out of memory'}".split("\n")), sep="\n", file=sys.stderr)
        sys.exit(2 if isinstance(error, pixhound.UsageError) else 1)
