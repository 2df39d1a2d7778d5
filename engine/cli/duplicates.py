"""`pixhound duplicates`."""

from typing import Annotated, Any

from pixhound.cli import options as o
from pixhound.cli.output import print_csv, print_json, print_paths, print_table, say, write
from pixhound.common.text import counted
from pixhound.query.requests import DuplicatesRequest
from pixhound.results import Duplicate


@o.with_options_of(DuplicatesRequest)
def duplicates(
    *,
    format: Annotated[
        o.ListFormat, o.option(help="paths lists only the files that are safe to delete.")
    ] = o.ListFormat.table,
    null: o.Null = False,
    sheet: o.Sheet = None,
    index: o.Index = None,
    **query: Any,
) -> None:
    """Group exact and near copies, the original first, and say which are spare. Nothing is deleted.

    \b
      pixhound duplicates --sheet copies.png
      pixhound duplicates --under ~/Pictures/2021 --format json
      pixhound duplicates --of download.jpg
    """
    query["of"] = o.image_argument(query["of"])
    groups = o.collection(index).duplicates(**query)
    if sheet:
        from pixhound.images.sheet import contact_sheet, save

        save(contact_sheet({f"Group {number}": group for number, group in enumerate(groups, 1)} or {"": []}), sheet)
    spares = [copy for group in groups for copy in group if copy.spare]
    if format == "json":
        print_json(groups)
    elif format == "csv":
        rows = [
            (n, copy.id, copy.key, *copy[2:-2], copy.spare_of or "")
            for n, group in enumerate(groups, 1)
            for copy in group
        ]
        print_csv([("group", *Duplicate._fields[:-1]), *rows])
    elif format == "paths" or null:
        print_paths([copy.key for copy in spares], null)
    else:
        for group in groups:
            print_table(list(map(_row, group)))
            write("")
        if groups:
            spare = f"{counted(len(spares), 'spare file')} ({sum(copy.size for copy in spares) / 1e6:,.1f} MB)"
            say(f"{counted(len(groups), 'group')} of copies, with {spare}.")
        else:
            say("The photos that could be compared have no copies." if groups.notes else "No copies found.")
    for note in groups.notes:
        say(f"note: {note}")


def _row(copy: Duplicate) -> tuple[object, ...]:
    verdict, size = "spare" if copy.spare else "keep ", f"{copy.size / 1e3:,.0f} kB"
    return verdict, f"{copy.relation:12}", f"{copy.width} x {copy.height}", size, copy.key
