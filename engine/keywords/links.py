"""Changes to the weights that link keywords to photos: tags, feedback, and the keywords in files."""

import contextlib
from collections.abc import Iterable

from pixhound.descriptors.features import Descriptors
from pixhound.errors import UsageError
from pixhound.query import words
from pixhound.query.parse import parse
from pixhound.query.terms import Word
from pixhound.records import Link, Record, Source
from pixhound.search.lexicon import Lexicon, Meaning
from pixhound.segments.schema import read_schema, read_settings
from pixhound.store.layout import Tables


def tag(tables: Tables, keyword: str, ids: Iterable[int]) -> None:
    for id in ids:
        link = tables.link(keyword, id)
        tables.set_link(keyword, id, Link(max(link.weight if link else 1, 1), Source.TAG))


def untag(tables: Tables, keyword: str, ids: Iterable[int]) -> None:
    """Leaves a deleted link, which also silences the colour table, the file's own keywords and any guess."""
    spellings = Lexicon(tables.keywords(), read_settings(tables).learned).require(keyword, tagged=True).keywords
    for id in ids:
        for name in [name for name in spellings if tables.link(name, id)] or spellings[:1] or [keyword]:
            tables.set_link(name, id, Link(0, Source.TAG))


def feedback(tables: Tables, text: str, good: list[Record], bad: list[Record]) -> list[str]:
    """The paper's semantic feedback. Returns the keywords taught."""
    descriptors = read_schema(tables).descriptors
    lexicon = Lexicon(tables.keywords(), descriptors.settings.learned)
    terms = [term for term in parse(text, lexicon.known, "accept") if isinstance(term, Word) and not term.negated]
    if not terms:
        raise UsageError(f"{text!r} holds no keyword to teach; to teach a colour's name, put it in double quotes")
    if both := {record.id for record in good} & {record.id for record in bad}:
        raise UsageError(f"the photo with id {min(both)} is marked both good and bad")
    learned, taught = descriptors.settings.learned, {}
    for term in terms:
        spellings = lexicon.meaning(name := words.keyword(term.text), tagged=True).keywords
        taught[spellings[0] if spellings else name] = lexicon.meaning(name)
    for keyword, meaning in taught.items():
        tables.add_keyword(keyword)
        for is_good, records in ((True, good), (False, bad)):
            for record in {record.id: record for record in records}.values():
                stored: dict[str, Link | None] = {
                    name: link for name in meaning.keywords if (link := tables.link(name, record.id))
                }
                for name, link in (stored or {keyword: _link_by_colour(descriptors, meaning, record)}).items():
                    if changed := _reward(link) if is_good else _punish(link, learned):
                        tables.set_link(name, record.id, changed)
    return list(taught)


def _link_by_colour(descriptors: Descriptors, meaning: Meaning, record: Record) -> Link | None:
    """The colour table's link, which is stored only once feedback changes it."""
    colour = descriptors.colour
    dominant = colour.dominant(descriptors.unpack(record.content.features)["colour"])[0]
    return Link(1, Source.FEEDBACK) if any(colour.palette.names[name] in meaning.colours for name in dominant) else None


def _reward(link: Link | None) -> Link:
    return Link(link.weight + 1, link.source) if link and link.weight else Link(1, Source.FEEDBACK)


def _punish(link: Link | None, learned: bool) -> Link | None:
    if link is None:  # the paper has nothing to halve; the default remembers, to stop guessing and to learn
        return Link(0, Source.FEEDBACK) if learned else None
    protected = learned and link.source != Source.FEEDBACK
    return Link(link.weight / 2 if link.weight >= 2 or protected else 0, link.source)


def follow_file(tables: Tables, id: int, keywords: Iterable[str], remove: bool) -> bool:
    """Match a photo's links to its file's keywords, undoing nothing that the user did. True if any changed."""
    wanted = set()
    for keyword in keywords:
        with contextlib.suppress(UsageError):
            wanted.add(words.keyword(keyword))
    links = tables.links_of(id)
    changes: dict[str, Link | None] = dict.fromkeys(wanted - links.keys(), Link(1, Source.FILE))
    for keyword, link in links.items():
        if remove and link.source == Source.FILE and link.weight and keyword not in wanted:
            changes[keyword] = Link(link.weight - 1, Source.FEEDBACK) if link.weight >= 2 else None
    for keyword, change in changes.items():
        tables.set_link(keyword, id, change)
    return bool(changes)


def has_user_work(tables: Tables, id: int) -> bool:
    return any(link != Link(1, Source.FILE) for link in tables.links_of(id).values())


def pass_on(tables: Tables, giver: int, heir: int) -> None:
    """Copy the user's links to another record of the same photo, where the user has not spoken already."""
    for keyword, link in tables.links_of(giver).items():
        if link != Link(1, Source.FILE) and tables.link(keyword, heir) in (None, Link(1, Source.FILE)):
            tables.set_link(keyword, heir, link)
