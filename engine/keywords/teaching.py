"""`tag`, `untag` and `feedback`: which keywords and links each one touches."""

from collections.abc import Iterable

from pixhound.descriptors.features import Descriptors
from pixhound.errors import UsageError
from pixhound.keywords import links
from pixhound.query import words
from pixhound.query.parse import parse
from pixhound.query.terms import Either, Word
from pixhound.records import Link, Origin, Record
from pixhound.search.lexicon import Lexicon, Meaning
from pixhound.segments.schema import read_schema, read_settings
from pixhound.store.layout import Tables


def tag(tables: Tables, keyword: str, records: list[Record]) -> None:
    for record in records:
        tables.set_link(keyword, record.id, links.tagged(tables.link(keyword, record.id)))


def untag(tables: Tables, keyword: str, records: list[Record]) -> None:
    """Take the keyword off. If none of the photos has it, the user means its guess, and that is a rejection."""
    learned = read_settings(tables).learned
    lexicon = Lexicon(tables, learned)
    meaning = lexicon.require(keyword, tagged=True)
    spellings = meaning.keywords or (keyword,)
    present = {(name, each.id): link for each in records for name in spellings if (link := tables.link(name, each.id))}
    present = {key: link for key, link in present.items() if link.weight}
    if not learned:  # the paper's deleted link, which also silences the colour table
        changes: dict[tuple[str, int], Link | None] = dict.fromkeys(
            [*present, *((spellings[0], record.id) for record in records)], Link(0, Origin.TAG)
        )
    elif present or not (meaning.colours or lexicon.is_built_in(keyword)):
        changes = {key: links.untagged(link) for key, link in present.items()}
    else:
        changes = {(spellings[0], record.id): links.REJECTION for record in records}
    for (name, id), change in changes.items():
        tables.set_link(name, id, change)


def feedback(tables: Tables, text: str, good: list[Record], bad: list[Record]) -> list[str]:
    """Teach the text's keywords from marked photos. Returns the keywords."""
    descriptors = read_schema(tables).descriptors
    lexicon = Lexicon(tables, descriptors.settings.learned)
    terms = [term.word if isinstance(term, Either) else term for term in parse(text, lexicon.known, "accept")]
    names = [words.keyword(term.text) for term in terms if isinstance(term, Word) and not term.negated]
    if not names:
        raise UsageError(f"{text!r} holds no keyword to teach; to teach a colour's name, put it in double quotes")
    if both := {record.id for record in good} & {record.id for record in bad}:
        raise UsageError(f"the photo with id {min(both)} is marked both good and bad")
    marks = {record.id: (record, is_good) for is_good, records in ((True, good), (False, bad)) for record in records}
    taught = dict(_keyword_meant(tables, lexicon, name, marks) for name in names)
    for keyword, meaning in taught.items():
        tables.add_keyword(keyword)
        for id, (record, is_good) in marks.items():
            stored: dict[str, Link | None] = {
                name: link for name in meaning.keywords if (link := tables.link(name, id))
            }
            for name, link in (stored or {keyword: None}).items():
                if descriptors.settings.learned:
                    tables.set_link(name, id, links.marked(link, is_good))
                else:
                    link = link or _link_by_colour(descriptors, meaning, record)
                    tables.set_link(name, id, links.marked_as_in_paper(link, is_good))
    return list(taught)


def _keyword_meant(tables: Tables, lexicon: Lexicon, name: str, ids: Iterable[int]) -> tuple[str, Meaning]:
    """A search for "dogs" may fall back on the tag "dog". Marks do so only if they are on photos with that tag."""
    meaning = lexicon.meaning(name)
    if meaning.stands_in and not any(tables.link(keyword, id) for keyword in meaning.keywords for id in ids):
        return name, Meaning((), (), None)
    return next((keyword for keyword in meaning.keywords if words.key(keyword) == words.key(name)), name), meaning


def _link_by_colour(descriptors: Descriptors, meaning: Meaning, record: Record) -> Link | None:
    """The colour table's link, which is stored only once feedback changes it."""
    colour = descriptors.colour
    dominant = colour.dominant(descriptors.unpack(record.content.features)["colour"])[0]
    return Link(1, Origin.FEEDBACK) if any(colour.palette.names[name] in meaning.colours for name in dominant) else None
