"""`pixhound describe`, `info`, `check` and `export`."""

from typing import Annotated

import typer

from pixhound.cli import options as o
from pixhound.cli.output import print_json, print_table, say, write
from pixhound.cli.preview import has_colour, swatch_bar
from pixhound.common.text import counted, printable

_WORTH_NAMING = 0.05


def describe(
    image: Annotated[str, typer.Argument(help="Any image; - reads it from stdin.")],
    format: o.Format = o.ReportFormat.table,
    index: o.Index = None,
) -> None:
    """Show an image's colours by region, its keywords, its texture classes and its fields.

    \b
      pixhound describe a.jpg
    """
    found = o.collection(index).describe(o.image_argument(image))
    if format == "json":
        print_json(found)
        return
    fields = dict(found.metadata)
    taken, source = fields.pop("taken", None), fields.pop("dated_by", None)
    date = f"taken {taken} (by its {source})" if found.taken else taken and f"no date but its file's time, {taken}"
    facts = [f"{found.width} x {found.height}", date, found.id and f"id {found.id}"]
    write(f"{printable(found.path or 'stdin')}\n{', '.join(fact for fact in facts if fact)}\n")
    for region, shares in found.shares.items():
        largest = sorted(shares.items(), key=lambda item: -item[1])
        bar = swatch_bar(found.swatches[region]) if has_colour() else next(iter(found.swatches[region]))
        write(
            f"{region:13} {bar}  "
            + ", ".join(f"{name} {share:.0%}" for name, share in largest if share >= _WORTH_NAMING)
        )
    keywords = [
        f"{printable(keyword)} ({f'guess {weight:.0%}' if source == 'guess' else f'{source} {weight:g}'})"
        for keyword, weight, source in found.keywords
    ]
    write(f"\n{'keywords':13} {', '.join(keywords) or 'none'}")
    if found.rejected:
        write(f"{'rejected':13} {', '.join(map(printable, found.rejected))}")
    classes = [f"{number}: {count}" for number, count in enumerate(found.texture, 1) if count]
    write(f"{'texture':13} {', '.join(classes) + ' (class: windows)' if classes else 'no classes trained yet'}")
    for name, value in fields.items():
        write(f"{name:13} {printable(str(value))}")


def info(
    failed: Annotated[bool, o.option("--failed", help="List the skipped files, with their causes.")] = False,
    format: o.Format = o.ReportFormat.table,
    index: o.Index = None,
) -> None:
    """Show what the index holds and how it was made.

    \b
      pixhound info
      pixhound info --failed
    """
    found = o.collection(index).info()
    if format == "json":
        print_json(found.failed if failed else found)
        return
    if failed:
        print_table(found.failed)
        return
    rows = [
        ("index", f"{found.path} ({found.bytes / 1e6:,.1f} MB, format {found.format})"),
        ("photos", f"{found.photos:,}"),
    ]
    rows += [("preset", found.settings["preset"]), ("keywords", f"{found.keywords:,} stored")]
    for root, excluded in list(found.roots.items())[:20]:
        rows.append(("folder", root + (f" (excluding {', '.join(excluded)})" if excluded else "")))
    rows += [("folder", f"and {len(found.roots) - 20:,} more")] * (len(found.roots) > 20)
    rows += [("offline", str(path)) for path in found.offline]
    rows += [("tags wait for", str(path)) for path in found.waiting[:20]]
    rows += [("tags wait for", f"{len(found.waiting) - 20:,} more")] * (len(found.waiting) > 20)
    rows += [("skipped", f"{counted(len(found.failed), 'file')}: see --failed")] * bool(found.failed)
    if found.incomplete:
        rows.append(("incomplete", f"{counted(found.incomplete, 'photo')}: run `pixhound index`"))
    rows.append(("fields", ", ".join(found.fields)))
    if found.neural:
        rows.append(("neural", f"{found.neural['model']}, {counted(found.neural['embeddings'], 'embedding')}"))
    classes = ", ".join(f"{number}: {count:,}" for number, count in enumerate(found.texture_classes, 1))
    rows.append(
        ("texture", f"{sum(found.texture_classes):,} training windows; by class {classes}" if classes else "untrained")
    )
    print_table(rows)


def check(format: o.Format = o.ReportFormat.table, index: o.Index = None) -> None:
    """Verify the index, and rebuild any damaged derived file.

    \b
      pixhound check
    """
    checked = o.collection(index).check()
    if format == "json":
        print_json(checked)
    else:
        write(
            f"The index is sound: {counted(checked.photos, 'photo')}."
            + " Derived files were rebuilt." * checked.rebuilt
        )


def export(
    file: Annotated[str, typer.Argument(metavar="FILE.npz")],
    format: o.Format = o.ReportFormat.table,
    index: o.Index = None,
) -> None:
    """Write every photo's id, path and vectors for NumPy. For tags, see `keywords export`.

    \b
      pixhound export vectors.npz
    """
    count = o.collection(index).export(file)
    print_json({"photos": count}) if format == "json" else say(f"Wrote the vectors of {counted(count, 'photo')}.")
