"""`pixhound duplicates`."""

from typing import Annotated

from pixhound.cli import options as o
from pixhound.cli.output import counted, print_csv, print_json, print_paths, print_table, say, write
from pixhound.settings import DUPLICATE_THRESHOLD


def duplicates(
    of: Annotated[str | None, o.option(metavar="IMAGE", help="Only this image's copies; - reads stdin.")] = None,
    threshold: Annotated[float, o.option(help="Least likeness, 0.5 to 1; 1 is identical files.")] = DUPLICATE_THRESHOLD,
    under: o.Under = None,
    glob: o.Glob = None,
    date: o.Date = None,
    min_size: o.MinSize = None,
    orientation: o.Orientation = None,
    tag: o.Tag = None,
    format: Annotated[
        o.ListFormat, o.option(help="paths lists the spare copies only, never a group's best.")
    ] = o.ListFormat.table,
    null: o.Null = False,
    sheet: o.Sheet = None,
    index: o.Index = None,
) -> None:
    """Group exact and near copies, best copy first. Nothing is deleted.

    \b
      pixhound duplicates --sheet copies.png
      pixhound duplicates --under ~/Pictures/2021 --format json
      pixhound duplicates --of download.jpg
    """
    groups = o.collection(index).duplicates(
        of=o.image_argument(of),
        threshold=threshold,
        under=under,
        glob=glob,
        date=date,
        min_size=min_size,
        orientation=orientation,
        tag=tag,
    )
    if sheet:
        from pixhound.images.sheet import contact_sheet, save

        save(contact_sheet({f"Group {number}": group for number, group in enumerate(groups, 1)} or {"": []}), sheet)
    if format == "json":
        print_json(groups)
    elif format == "csv":
        rows = [(number, *copy) for number, group in enumerate(groups, 1) for copy in group]
        print_csv([("group", "id", "path", "width", "height", "size", "score", "exact"), *rows])
    elif format == "paths" or null:  # piped into rm, this must leave one of each
        print_paths([copy.path for group in groups for copy in group[of is None :]], null)
    else:
        for group in groups:
            kinds = ["identical" if copy.exact else f"{copy.score:.2f}" for copy in group]
            kinds[0] = "best" if of is None else kinds[0]
            print_table(
                [
                    (f"{kind:9}", f"{c.width} x {c.height}", f"{c.size / 1e3:,.0f} kB", c.path)
                    for kind, c in zip(kinds, group, strict=True)
                ]
            )
            write("")
        say(f"{counted(len(groups), 'group')} of copies." if groups else "No copies found.")
