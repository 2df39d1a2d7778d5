"""What tags, feedback and a file's own keywords make of one link between a keyword and a photo."""

import contextlib
from collections.abc import Iterable

from pixhound.errors import UsageError
from pixhound.query import words
from pixhound.store.records import FROM_FILE, Earlier, Link, Mark, Origin
from pixhound.store.tables import Tables

REJECTION = Link(0, Origin.FEEDBACK)
# Keeps a refresh from bringing back a keyword that is still in the file.
_TAKEN_OFF = Link(0, Origin.FILE)


def tagged(link: Link | None) -> Link:
    if link is None:
        return Link(1, Origin.TAG)
    if link.origin == Origin.FILE or link.earlier == Earlier.IN_FILE:
        earlier = Earlier.IN_FILE
    else:
        earlier = link.earlier if link.is_tag else Earlier.GOOD if link.weight else Earlier.REJECTED
    return Link(max(link.weight, 1), Origin.TAG, Mark.GOOD if link.mark == Mark.GOOD else Mark.NONE, earlier)


def untagged(link: Link) -> Link | None:
    """The link as it was before it was tagged. A bad mark given since then stands."""
    if link.rejects:
        return REJECTION if link.weight else link
    if link.origin == Origin.FILE or link.earlier == Earlier.IN_FILE:
        return _TAKEN_OFF
    if link.mark == Mark.NONE and link.earlier == Earlier.GOOD:
        return Link(link.weight, Origin.FEEDBACK)
    return REJECTION if link.mark == Mark.NONE and link.earlier == Earlier.REJECTED else None


def marked(link: Link | None, good: bool) -> Link:
    """The latest mark wins, and the same mark again changes nothing. A tag stays one, and weighs 1 more while good."""
    if link and link.is_tag:
        weight = link.weight - 1 if link.mark == Mark.GOOD and link.weight > 1 else link.weight
        return link._replace(weight=weight + good, mark=Mark.GOOD if good else Mark.BAD)
    if not good:
        return REJECTION
    if link and link.weight:
        return link
    return Link(1, Origin.FEEDBACK, earlier=Earlier.IN_FILE if link == _TAKEN_OFF else Earlier.NOTHING)


def marked_as_in_paper(link: Link | None, good: bool) -> Link | None:
    """A good mark adds 1. A bad one halves the weight, and deletes the link if that leaves less than 1."""
    if good:
        return Link(link.weight + 1, link.origin) if link and link.weight else Link(1, Origin.FEEDBACK)
    return link and Link(link.weight / 2 if link.weight >= 2 else 0, link.origin)


def follow_file(tables: Tables, id: int, keywords: Iterable[str], remove: bool) -> bool:
    """Match a photo's links to its file's keywords, undoing nothing that the user did. True if any changed."""
    wanted = set()
    for keyword in keywords:
        with contextlib.suppress(UsageError):
            wanted.add(words.keyword(keyword))
    links = tables.links_of(id)
    changes: dict[str, Link | None] = dict.fromkeys(wanted - links.keys(), FROM_FILE)
    for keyword, link in links.items():
        if keyword in wanted and link.weight and link.origin != Origin.FILE:
            tables.set_link(keyword, id, link._replace(earlier=Earlier.IN_FILE))
        elif remove and keyword not in wanted and link.origin == Origin.FILE and link.weight:
            praised = Link(link.weight - 1, Origin.FEEDBACK) if link.weight >= 2 else None
            changes[keyword] = REJECTION if link.rejects else praised
    for keyword, change in changes.items():
        tables.set_link(keyword, id, change)
    return bool(changes)


def has_user_work(tables: Tables, id: int) -> bool:
    return any(link != FROM_FILE for link in tables.links_of(id).values())


def pass_on(tables: Tables, giver: int, heir: int) -> None:
    """Copy the user's tags and marks to another record of the same picture. Of two marks, the heir's own stands."""
    for keyword, link in tables.links_of(giver).items():
        if link != FROM_FILE:
            tables.set_link(keyword, heir, _merged(link, tables.link(keyword, heir)))


def _merged(given: Link, own: Link | None) -> Link:
    if own is None or (own == _TAKEN_OFF and given != own):
        return given
    if own == FROM_FILE:
        return given._replace(earlier=Earlier.IN_FILE) if given.weight and given.origin != Origin.FILE else given
    tag = own if own.is_tag else given if given.is_tag else None
    if tag is None:
        return own
    for link in (own, given):
        if link.rejects or link.mark == Mark.GOOD or link.origin == Origin.FEEDBACK:
            return marked(tag, good=not link.rejects)
    return tag
