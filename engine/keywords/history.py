"""What each tag, untag, feedback and import replaced, so that `undo` can put it back."""

from collections.abc import Callable, Container
from typing import TypeVar

from pixhound.errors import UsageError
from pixhound.results import Undone
from pixhound.store.records import Link, State
from pixhound.store.tables import Tables

Result = TypeVar("Result")

_MOST_KEPT = 100


def undoable(tables: Tables, action: str, change: Callable[[], Result]) -> Result:
    """Make a change to the keywords, and note how to take it back."""
    links = tables.replaced_links = {}
    colours = tables.replaced_colours = {}
    result = change()
    tables.replaced_links = tables.replaced_colours = None
    rows = [[keyword, id, link and [link.weight, link.flags]] for (keyword, id), link in links.items()]
    numbers = tables.numbers("history")
    tables.set_entry("history", max(numbers, default=0) + 1, {"action": action, "links": rows, "colours": colours})
    for number in numbers[: 1 - _MOST_KEPT]:
        tables.set_entry("history", number, None)
    return result


def undo(tables: Tables) -> Undone:
    if not (numbers := tables.numbers("history")):
        raise UsageError("there is nothing to undo")
    entry = tables.entry("history", numbers[-1])
    tables.set_entry("history", numbers[-1], None)
    for keyword, id, link in entry["links"]:
        earlier, made = link and Link.from_flags(*link), tables.link(keyword, id)
        tables.set_link(keyword, id, earlier)
        # If the file has gone since, the change has passed to another.
        heir, record = tables.entry("heirs", id), tables.record(id)
        if heir and record and record.state == State.GONE and tables.link(keyword, heir) == made:
            tables.set_link(keyword, heir, earlier)
    for keyword, colours in entry["colours"].items():
        tables.set_keyword(keyword, [] if colours is None and tables.has_links(keyword) else colours)
    keywords = sorted({keyword for keyword, _, _ in entry["links"]})
    return Undone(entry["action"], keywords, len({id for _, id, _ in entry["links"]}))


def forget(tables: Tables, ids: Container[int]) -> None:
    """Take some photos out of the history, with any keyword that it names only for their sake."""
    for number in tables.numbers("history"):
        entry = tables.entry("history", number)
        kept = [row for row in entry["links"] if row[1] not in ids]
        if len(kept) < len(entry["links"]):
            unnamed = {row[0] for row in entry["links"]} - {row[0] for row in kept}
            colours = {word: old for word, old in entry["colours"].items() if word not in unnamed or old is not None}
            tables.set_entry("history", number, entry | {"links": kept, "colours": colours})
            for keyword in unnamed:
                tables.forget_if_unused(keyword)
