"""`pixhound bench`."""

import importlib
import tempfile
from pathlib import Path
from typing import Annotated, Any

import typer

from pixhound.cli import options as o
from pixhound.cli.output import print_json, print_table, say, write

bench = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="""Measure speed and accuracy. It works in a temporary folder, and never changes your index.

    \b
      pixhound bench timing --plot timing.png
      pixhound bench timing --index ~/photos.index
      pixhound bench accuracy photos-by-class/
    """,
)

Plot = Annotated[Path | None, o.option(metavar="FILE.png", help="Also draw the results.")]
Images = Annotated[
    Path | None, o.option(metavar="DIR", exists=True, file_okay=False, help="Photos to use [default: drawn scenes].")
]
Count = Annotated[int, o.option(min=1, metavar="N", help="How many photos.")]
Queries = Annotated[int, o.option(min=1, metavar="N", help="How many queries of each kind.")]
Recall = Annotated[int, o.option(min=0, metavar="N", help="How many of each kind are also searched exactly.")]


def _run(name: str, format: o.ReportFormat, plot: Path | None, *arguments: Any) -> None:
    from pixhound.bench.report import cell, machine

    say(f"Measuring on {machine()}")
    with tempfile.TemporaryDirectory(prefix="pixhound-bench-") as scratch:
        results = importlib.import_module(f"pixhound.bench.{name}").run(Path(scratch).resolve(), *arguments)
    if format == "json":
        print_json(results.as_json())
    else:
        for title, rows in results.tables.items():
            columns = list(dict.fromkeys(column for row in rows for column in row))
            write(f"\n{title}")
            print_table([columns, *([cell(row.get(column)) for column in columns] for row in rows)])
        write("\n" + "\n".join(results.notes))
    if plot:
        results.plot(plot)


@bench.command()
def timing(
    images: Images = None,
    index: Annotated[Path | None, o.option(metavar="DIR", help="Time this index instead, read-only.")] = None,
    preset: Annotated[str, o.option(metavar="NAME", help="The preset of the index that is made.")] = "default",
    count: Count = 10_000,
    queries: Queries = 200,
    recall: Recall = 50,
    query_file: Annotated[
        Path | None, o.option(metavar="FILE", exists=True, dir_okay=False, help="Time these JSON lines instead.")
    ] = None,
    compare: Annotated[
        Path | None, o.option(metavar="FILE", exists=True, dir_okay=False, help="An earlier run's --format json.")
    ] = None,
    format: o.Format = o.ReportFormat.table,
    plot: Plot = None,
) -> None:
    """Time and recall for each query mode, or for your own queries."""
    from pixhound.bench.timing import Options

    _run("timing", format, plot, Options(images, index, preset, count, queries, recall, query_file, compare))


@bench.command()
def accuracy(
    folder: Annotated[Path, typer.Argument(metavar="DIR", exists=True, file_okay=False, help="A folder per class.")],
    index: Annotated[Path | None, o.option(metavar="DIR", help="Search this index of them, read-only.")] = None,
    keywords: Annotated[Path | None, o.option(metavar="FILE", help="Labels from a table of path and keywords.")] = None,
    captions: Annotated[
        Path | None, o.option(metavar="FILE", exists=True, help="Search by these captions instead.")
    ] = None,
    absent: Annotated[
        Path | None, o.option(metavar="FILE", exists=True, help="Also search for what is not there.")
    ] = None,
    quick: Annotated[bool, o.option("--quick", help="Only the default descriptor and words.")] = False,
    queries: Queries = 3000,
    rounds: Annotated[int, o.option(min=1, max=10, help="Rounds of feedback.")] = 3,
    neural: Annotated[bool, o.option("--neural", help="Measure the neural descriptor too.")] = False,
    classes: Annotated[str, o.option(metavar="A,B", help="Only these classes in the second paper's protocol.")] = "",
    format: o.Format = o.ReportFormat.table,
    plot: Plot = None,
) -> None:
    """Precision by example and by words, feedback rounds, and each paper's own protocol."""
    from pixhound.bench.accuracy import Options

    chosen = [name.strip() for name in classes.split(",") if name]
    options = Options(index, keywords, captions, absent, queries, rounds, neural, quick, chosen)
    _run("accuracy", format, plot, folder, options)


@bench.command()
def indexing(
    images: Images = None,
    camera: Annotated[Path | None, o.option(metavar="DIR", exists=True, help="Camera JPEGs [default: drawn].")] = None,
    count: Count = 10_000,
    camera_count: Count = 1500,
    refresh_count: Count = 100_000,
    format: o.Format = o.ReportFormat.table,
    plot: Plot = None,
) -> None:
    """Indexing and refreshing, beside decoding alone, pHash, OpenCV and the papers written plainly."""
    _run("indexing", format, plot, images, camera, count, camera_count, refresh_count)


@bench.command()
def duplicates(
    folders: Annotated[
        list[Path] | None, typer.Argument(metavar="[DIR]...", exists=True, help="Distinct photos.")
    ] = None,
    edited: Annotated[int, o.option(min=1, metavar="N", help="How many photos get edited copies.")] = 500,
    others: Annotated[int, o.option(min=0, metavar="N", help="How many other photos they hide among.")] = 5000,
    families: Annotated[int, o.option(min=1, metavar="N", help="How many pictures get deceptive look-alikes.")] = 420,
    format: o.Format = o.ReportFormat.table,
    plot: Plot = None,
) -> None:
    """Recall and precision on edited copies, beside pHash and PDQ at their best, and what is called spare."""
    _run("duplicates", format, plot, folders or [], edited, others, families)


@bench.command()
def http(
    images: Images = None,
    count: Count = 10_000,
    seconds: Annotated[int, o.option(min=1, max=3600, help="How long sixteen clients search during indexing.")] = 60,
    format: o.Format = o.ReportFormat.table,
    plot: Plot = None,
) -> None:
    """Searches over HTTP beside an empty endpoint, then under load."""
    _run("http", format, plot, images, count, seconds)


@bench.command()
def neural(
    images: Images = None, count: Count = 256, format: o.Format = o.ReportFormat.table, plot: Plot = None
) -> None:
    """The neural descriptor's fidelity and speed, beside stock transformers."""
    _run("neural", format, plot, images, count)


@bench.command()
def scale(
    images: Images = None,
    size: Annotated[list[int] | None, o.option(min=1000, metavar="N", help="[default: 10000, 100000, 1000000]")] = None,
    queries: Queries = 200,
    recall: Recall = 30,
    peers: Annotated[bool, o.option("--peers", help="Also LanceDB and Qdrant, which take long to build.")] = False,
    files: Annotated[int, o.option(min=0, metavar="N", help="Also index this many different real files.")] = 0,
    quick: Annotated[bool, o.option("--quick", help="Only the warm queries.")] = False,
    format: o.Format = o.ReportFormat.table,
    plot: Plot = None,
) -> None:
    """Queries, edits, memory and disk on large indexes of blended descriptors, beside NumPy and other stores."""
    from pixhound.bench.scale import Options

    _run("scale", format, plot, Options(images, size or [10**4, 10**5, 10**6], queries, recall, peers, files, quick))


@bench.command()
def commands(
    images: Images = None,
    size: Annotated[int, o.option(min=1000, metavar="N", help="How many images the large index has.")] = 1_000_000,
    runs: Annotated[int, o.option(min=1, metavar="N", help="How often each quick command runs.")] = 6,
    format: o.Format = o.ReportFormat.table,
    plot: Plot = None,
) -> None:
    """The other commands and calls, from the shell, Python and HTTP, on a small index and a large one."""
    _run("commands", format, plot, images, size, runs)


@bench.command()
def formats(
    images: Images = None,
    convert: Annotated[bool, o.option("--convert", help="Save two of the photos in every format first.")] = False,
    count: Annotated[int, o.option(min=1, metavar="N", help="The most files of each format.")] = 10_000,
    format: o.Format = o.ReportFormat.table,
    plot: Plot = None,
) -> None:
    """Indexing and thumbnails for each file format, beside decoding alone."""
    _run("formats", format, plot, images, convert, count)


@bench.command()
def cluster(
    camera: Annotated[Path | None, o.option(metavar="DIR", exists=True, help="Camera JPEGs [default: drawn].")] = None,
    count: Count = 1500,
    format: o.Format = o.ReportFormat.table,
    plot: Plot = None,
) -> None:
    """One-core Dask workers on this machine beside local threads, and the writer's ceiling."""
    _run("cluster", format, plot, camera, count)
