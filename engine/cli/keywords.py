"""`pixhound feedback`, `tag`, `untag`, `undo` and `keywords`."""

import os
from typing import Annotated

import typer

from pixhound.cli import options as o
from pixhound.cli.output import print_json, print_table, say
from pixhound.common.text import counted
from pixhound.errors import UsageError

Images = Annotated[list[str], typer.Argument(metavar="IMAGE...", help="Indexed photos.")]
Words = Annotated[list[str], typer.Argument(metavar="KEYWORD...")]


def feedback(
    text: str, good: o.Good = None, bad: o.Bad = None, format: o.Format = o.ReportFormat.table, index: o.Index = None
) -> None:
    """Teach keywords from photos that fit them and photos that do not. It is stored.

    \b
      pixhound feedback "beach" --good b.jpg --bad c.jpg
    """
    good, bad = good or [], bad or []
    taught = o.collection(index).feedback(text, good=good, bad=bad)
    if format == "json":
        print_json({"keywords": taught, "good": len(good), "bad": len(bad)})
    else:
        say(f"Taught {', '.join(map(repr, taught))} from {len(good)} good and {len(bad)} bad.")


def tag(keyword: str, images: Images, format: o.Format = o.ReportFormat.table, index: o.Index = None) -> None:
    """Give photos a keyword.

    \b
      pixhound tag "red deer" a.jpg b.jpg
    """
    if "." in keyword and os.path.isfile(keyword):
        raise UsageError(f"{keyword!r} is a file: the keyword comes first")
    o.collection(index).tag(keyword, images)
    print_json({"tagged": len(images)}) if format == "json" else say(f"Tagged {counted(len(images), 'photo')}.")


def untag(keyword: str, images: Images, format: o.Format = o.ReportFormat.table, index: o.Index = None) -> None:
    """Take a keyword off photos, whether it was typed, read from the file or guessed.

    \b
      pixhound untag "red deer" b.jpg
    """
    o.collection(index).untag(keyword, images)
    print_json({"untagged": len(images)}) if format == "json" else say(f"Untagged {counted(len(images), 'photo')}.")


def undo(format: o.Format = o.ReportFormat.table, index: o.Index = None) -> None:
    """Take back the last tag, untag, feedback or import. Run it again to go further back.

    \b
      pixhound undo
    """
    undone = o.collection(index).undo()
    if format == "json":
        print_json(undone)
    elif undone.photos:
        named = (
            ", ".join(map(repr, undone.keywords)) if len(undone.keywords) <= 5 else f"{len(undone.keywords):,} keywords"
        )
        say(f"Took back the {undone.action} of {named} on {counted(undone.photos, 'photo')}.")
    else:
        say(f"Took back the last {undone.action}, which had changed no photo.")


keywords = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="""List keywords, edit the colour table, and back up your tags.

    \b
      pixhound keywords add blue "lake"
      pixhound keywords export tags.csv
    """,
)


@keywords.command("list")
def list_(format: o.Format = o.ReportFormat.table, index: o.Index = None) -> None:
    """Every keyword, with its linked colours and how many photos are tagged with it."""
    found = o.collection(index).keywords.list()
    if format == "json":
        print_json(found)
    else:
        rows = [(k.keyword, k.photos or "", "yes" if k.built_in else "", ", ".join(k.colours)) for k in found]
        print_table([("keyword", "tagged", "built in", "colours"), *rows])


@keywords.command()
def add(colour: str, words: Words, index: o.Index = None) -> None:
    """Link keywords to a colour."""
    o.collection(index).keywords.add(colour, *words)


@keywords.command()
def delete(words: Words, index: o.Index = None) -> None:
    """Take keywords out of the colour table. Photos keep their tags."""
    o.collection(index).keywords.delete(*words)


@keywords.command()
def learn(format: o.Format = o.ReportFormat.table, index: o.Index = None) -> None:
    """Link each tag to the colours that dominate its photos."""
    learned = o.collection(index).keywords.learn()
    if format == "json":
        print_json(learned)
    elif learned:
        print_table([(keyword, ", ".join(colours)) for keyword, colours in learned.items()])
    else:
        say("Nothing new: no tag's photos stand out by a colour that it is not linked to already.")


@keywords.command("import")
def import_(
    file: str,
    skip_unmatched: Annotated[bool, o.option("--skip-unmatched", help="Pass over paths that are not indexed.")] = False,
    format: o.Format = o.ReportFormat.table,
    index: o.Index = None,
) -> None:
    """Read an export, or any CSV with path and keyword columns. It is all or nothing."""
    imported = o.collection(index).keywords.import_(file, skip_unmatched=skip_unmatched)
    if format == "json":
        print_json(imported)
        return
    for line in imported.skipped:
        say(f"skipped {line}")
    say(f"Imported {counted(imported.links, 'link')} to photos and {imported.colours:,} to colours.")


@keywords.command()
def export(file: str, format: o.Format = o.ReportFormat.table, index: o.Index = None) -> None:
    """Write tags, weights and the colour table to a .csv, .tsv or .json file."""
    rows = o.collection(index).keywords.export(file)
    print_json({"rows": rows}) if format == "json" else say(f"Wrote {counted(rows, 'row')}.")
