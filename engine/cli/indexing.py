"""`pixhound index`, `train`, `remove` and `relocate`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from pixhound.cli import options as o
from pixhound.cli.output import print_json, say
from pixhound.common.text import counted, printable
from pixhound.errors import PixhoundError
from pixhound.results import Report

_MOST_LISTED = 10


def index(
    paths: Annotated[list[str] | None, typer.Argument(metavar="[PATH]...", help="Folders or files.")] = None,
    files_from: Annotated[str | None, o.option(metavar="FILE", help="Paths, one per line or NUL; - is stdin.")] = None,
    exclude: Annotated[list[str] | None, o.option(metavar="GLOB", help="Skip these, now and later; '' clears.")] = None,
    dry_run: Annotated[bool, o.option("--dry-run", help="Say what would change, and change nothing.")] = False,
    retry_failed: Annotated[bool, o.option("--retry-failed", help="Try again the files that did not decode.")] = False,
    neural: Annotated[bool, o.option("--neural", help="Add free-text search (needs the neural extra).")] = False,
    model: Annotated[str | None, o.option(metavar="NAME", help="Another CLIP or SigLIP model, or its folder.")] = None,
    preset: Annotated[str | None, o.option(metavar="NAME", help="default or paper, for a new index.")] = None,
    classes: Annotated[int | None, o.option(metavar="N", help="Texture classes, for a new index.")] = None,
    sample_photos: Annotated[int | None, o.option(metavar="N", help="Photos to train texture classes on.")] = None,
    sample_windows: Annotated[int | None, o.option(metavar="N", help="Training windows in each photo.")] = None,
    seed: Annotated[int | None, o.option(metavar="N", help="The seed of that training.")] = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    quiet: o.Quiet = False,
    strict: Annotated[bool, o.option("--strict", help="Exit 1 if a file is skipped or a folder offline.")] = False,
    format: o.Format = o.ReportFormat.table,
    index: o.Index = None,
) -> None:
    """Add or refresh photos. With no path, refresh every known folder.

    \b
      pixhound index ~/Pictures --exclude 'Screenshots'
      pixhound index
      pixhound index photos --index paper.index --preset paper
      find . -name '*.jpg' -print0 | pixhound index --files-from -
    """
    photos = o.collection(
        index, preset=preset, classes=classes, sample_photos=sample_photos, sample_windows=sample_windows, seed=seed
    )
    report = photos.index(
        *paths or (),
        *([] if files_from is None else [_listed(files_from)]),
        exclude=exclude or (),
        dry_run=dry_run,
        retry_failed=retry_failed,
        neural=neural,
        model=model,
        workers=workers,
        scheduler=scheduler,
        progress=not quiet and sys.stderr.isatty(),
    )
    _summarise(report, format, quiet, "Dry run, nothing changed: " if dry_run else "")
    if strict and (report.skipped or report.offline):
        raise PixhoundError(
            f"{counted(len(report.skipped), 'file')} skipped, {counted(len(report.offline), 'folder')} offline"
        )


def _listed(file: str) -> list[bytes]:
    try:
        data = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
    except OSError as error:
        raise PixhoundError(f"cannot read {printable(file)}: {error.strerror}") from None
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise PixhoundError(f"cannot read {printable(file)}: it is UTF-16, and must be saved as UTF-8")
    if b"\0" in data:
        return [path for path in data.split(b"\0") if path.strip()]
    return [_as_meant(line) for line in data.removeprefix(b"\xef\xbb\xbf").splitlines() if line.strip()]


def _as_meant(line: bytes) -> bytes:
    """Spaces and quotes around a path are dropped, unless they really are part of its name."""
    return line if os.path.lexists(line) else line.strip().strip(b"\"'")


def _summarise(report: Report, format: o.ReportFormat, quiet: bool, opening: str = "") -> None:
    if format == "json":
        print_json(report)
    for folder in report.offline:
        say(f"offline: {printable(folder)} (its photos are kept; see `pixhound relocate` and `pixhound remove`)")
    if quiet:
        return
    for path, cause in report.skipped[:_MOST_LISTED]:
        say(f"skipped {printable(path)}: {cause}")
    if len(report.skipped) > _MOST_LISTED:
        say(f"and {len(report.skipped) - _MOST_LISTED:,} more: `pixhound info --failed` lists them")
    for path, cause in report.damaged_metadata[:_MOST_LISTED]:
        say(f"indexed {printable(path)}, but not all of its metadata: {cause}")
    if len(report.damaged_metadata) > _MOST_LISTED:
        say(f"and {len(report.damaged_metadata) - _MOST_LISTED:,} more: search with --where \"metadata_error != ''\"")
    if report.waiting:
        say(f"The tags of {counted(report.waiting, 'missing photo')} are waiting: `pixhound info` says which.")
    if report.incomplete:
        say(f"Vectors or fields are missing for {counted(report.incomplete, 'photo')} that could not be read.")
    kinds = ("added", "updated", "moved", "removed", "unchanged", "completed", "embedded")
    counts = {name: getattr(report, name) for name in kinds}
    changes = ", ".join(
        f"{count:,} {name}" for name, count in (counts | {"skipped": len(report.skipped)}).items() if count
    )
    took = "" if opening else f" in {report.seconds:.1f} s"
    say(f"{opening}{changes or 'No photos found'}{took}. The index holds {counted(report.photos, 'photo')}.")


def train(
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    quiet: o.Quiet = False,
    format: o.Format = o.ReportFormat.table,
    index: o.Index = None,
) -> None:
    """Fit the texture classes to this collection. Every photo is decoded again.

    \b
      pixhound train
    """
    report = o.collection(index).train(workers=workers, scheduler=scheduler, progress=not quiet and sys.stderr.isatty())
    if format == "json":
        print_json(report)
    elif not quiet:
        say(f"Trained, and described {counted(report.photos, 'photo')} again in {report.seconds:.1f} s.")


def remove(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Photos or folders.")],
    erase: Annotated[bool, o.option("--erase", help="Also wipe their paths, features and tags, for good.")] = False,
    format: o.Format = o.ReportFormat.table,
    index: o.Index = None,
) -> None:
    """Forget photos or folders. No file is touched, and a refresh does not bring them back.

    \b
      pixhound remove ~/Pictures/private
      pixhound index ~/Pictures/private    # naming it brings it back
    """
    count = o.collection(index).remove(paths, erase=erase)
    print_json({"removed": count}) if format == "json" else say(
        f"{'Erased' if erase else 'Forgot'} {counted(count, 'photo')}."
    )


def relocate(old: str, new: str, format: o.Format = o.ReportFormat.table, index: o.Index = None) -> None:
    """Follow a library that has moved, keeping its features, tags and feedback.

    \b
      pixhound relocate /media/old-drive/photos ~/Pictures
    """
    count = o.collection(index).relocate(old, new)
    print_json({"relocated": count}) if format == "json" else say(f"Relocated {counted(count, 'photo')}.")
