"""`tag`, `untag` and `feedback`: which keywords and links each one touches."""

from collections.abc import Iterable

from pixhound.descriptors.colour import ColourShares
from pixhound.errors import UsageError
from pixhound.keywords import links
from pixhound.query import words
from pixhound.query.parse import parse
from pixhound.query.tree import Or, Word
from pixhound.schema.schema import Schema, read_schema
from pixhound.search.lexicon import Lexicon, Meaning
from pixhound.store.records import Link, Origin, Record
from pixhound.store.tables import Tables


def tag(tables: Tables, keyword: str, records: list[Record]) -> None:
    for record in records:
        tables.set_link(keyword, record.id, links.tagged(tables.link(keyword, record.id)))


def untag(tables: Tables, keyword: str, records: list[Record]) -> None:
    """Take the keyword off. If none of the photos has it, the user means its guess, and that is a rejection."""
    schema = read_schema(tables)
    lexicon = Lexicon(tables, schema)
    meaning = lexicon.require(keyword, tagged=True)
    # Its plural may be meant too, but not a keyword that differs only in accents.
    twins = [name for name in meaning.keywords if name != keyword and words.plain(name) == words.plain(keyword)]
    spellings = [name for name in meaning.keywords if keyword not in meaning.keywords or name not in twins] or [keyword]
    present = {(name, each.id): link for each in records for name in spellings if (link := tables.link(name, each.id))}
    present = {key: link for key, link in present.items() if link.weight}
    named = [(spellings[0], record.id) for record in records]
    changes: dict[tuple[str, int], Link | None]
    if not schema.settings.learned:  # the paper's deleted link, which also silences the colour table
        changes = dict.fromkeys([*present, *named], Link(0, Origin.TAG))
    elif present or not (meaning.colours or lexicon.is_concrete(keyword)):
        changes = {key: links.untagged(link) for key, link in present.items()}
    else:
        changes = dict.fromkeys(named, links.REJECTION)
    for (name, id), change in changes.items():
        tables.set_link(name, id, change)


def feedback(tables: Tables, text: str, good: list[Record], bad: list[Record]) -> list[str]:
    """Teach the text's keywords from marked photos. Returns the keywords."""
    schema = read_schema(tables)
    lexicon = Lexicon(tables, schema)
    names = _keywords_in(text, lexicon)
    if both := {record.id for record in good} & {record.id for record in bad}:
        raise UsageError(f"the photo with id {min(both)} is marked both good and bad")
    marks = {record.id: is_good for is_good, records in ((True, good), (False, bad)) for record in records}
    taught = dict(_keyword_meant(tables, lexicon, name, marks) for name in names)
    for keyword, meaning in taught.items():
        tables.add_keyword(keyword)
        for id, is_good in marks.items():
            for name in [name for name in meaning.keywords if tables.link(name, id)] or [keyword]:
                if schema.settings.learned:
                    tables.set_link(name, id, links.marked(tables.link(name, id), is_good))
                else:
                    link = tables.link(name, id) or _link_by_colour(tables, schema, meaning, id)
                    tables.set_link(name, id, links.marked_as_in_paper(link, is_good))
    return list(taught)


def _keywords_in(text: str, lexicon: Lexicon) -> list[str]:
    terms = parse(text, lexicon.known, "accept").terms
    terms = tuple(term.children[0] if isinstance(term, Or) and term.sure_first else term for term in terms)
    if any(isinstance(term, Or) for term in terms):
        raise UsageError("marks cannot say which side of an 'or' they are about: teach each keyword in turn")
    if not (names := [words.keyword(term.text) for term in terms if isinstance(term, Word)]):
        raise UsageError(f"{text!r} holds no keyword to teach; to teach a colour's name, put it in double quotes")
    return names


def _keyword_meant(tables: Tables, lexicon: Lexicon, name: str, ids: Iterable[int]) -> tuple[str, Meaning]:
    """A search for "dogs" may fall back on the tag "dog". Marks do so only if they are on photos with that tag."""
    meaning = lexicon.meaning(name)
    if meaning.stands_in and not any(tables.link(keyword, id) for keyword in meaning.keywords for id in ids):
        return name, Meaning((), (), False)
    return next((keyword for keyword in meaning.keywords if words.key(keyword) == words.key(name)), name), meaning


def _link_by_colour(tables: Tables, schema: Schema, meaning: Meaning, id: int) -> Link | None:
    """The colour table's link, which is stored only once feedback changes it."""
    colour = schema[ColourShares]
    dominant = colour.dominant(colour.spec.decode(list(schema.read(tables, colour, [id]).values()))).ravel()
    return Link(1, Origin.FEEDBACK) if any(colour.palette.names[name] in meaning.colours for name in dominant) else None
