"""Gives the places, shares, negations and alternatives of one clause to the terms that they belong to."""

from typing import Any, NamedTuple

from pixhound.colour.regions import PLACES, Place
from pixhound.errors import UsageError
from pixhound.query.tree import And, Colour, Fact, FreeText, Not, Or, Term, Word, placed

_RELATIONS = {"over": True, "above": True, "under": False, "below": False}  # whether the first lies higher


class Mark(NamedTuple):
    """Something read that is not a term: a place, a share, an unknown word, or a joint such as "and" or "no"."""

    kind: str
    text: str
    place: Place = ()


Item = Mark | Colour | Word | Fact | FreeText | And[Any] | Or[Any]


def is_mark(item: Item, *kinds: str) -> bool:
    return isinstance(item, Mark) and item.kind in kinds


def _relations_placed(items: list[Item]) -> list[Item]:
    """In "blue over green" the colours get places. Between keywords, "over" and "under" are filler."""
    found = list(items)
    for at, item in enumerate(items[:-1]):
        if isinstance(item, Mark) and item.text in _RELATIONS:
            before, after = items[at - 1] if at else None, items[at + 1]
            if isinstance(after, Mark) and after.kind == "share":
                raise UsageError(f"'{item.text} {after.text}' is not supported: a share is a target, as in '30% blue'")
            has_place = any(is_mark(each, "place") for each in items[at + 2 : at + 3])
            if isinstance(before, Colour) and isinstance(after, Colour) and not has_place:
                upper, lower = (before, after) if _RELATIONS[item.text] else (after, before)
                found[at - 1 : at + 2] = (
                    upper._replace(place=PLACES["top"]),
                    Mark("over", ""),
                    lower._replace(place=PLACES["bottom"]),
                )
    return [item for item in found if not is_mark(item, "over", "under")]


def _shares_given(items: list[Item]) -> list[Item]:
    """A share goes to the next term, or to the one before if the clause puts shares last: "blue 60% red 20%"."""
    spots = [at for at, item in enumerate(items) if not isinstance(item, Mark) or item.kind == "share"]
    spots = spots[::-1] if spots and isinstance(items[spots[-1]], Mark) else spots
    given = list(items)
    for at, following in zip(spots, [*spots[1:], None], strict=False):
        if isinstance(share := items[at], Mark):
            if following is None or not isinstance(term := items[following], Colour):
                raise UsageError(f"a share goes with a colour, and {share.text} has none")
            if (part := float(share.text[:-1]) / 100) > 1:
                raise UsageError(f"the share of {term.text} must lie between 0% and 100%")
            given[following] = term._replace(share=part)
    return [item for item in given if not is_mark(item, "share")]


class Entry(NamedTuple):
    term: Term
    negated: bool
    is_alternative: bool  # "or" joins it to the one before
    opens_clause: bool = False


def arrange(items: list[Item], entries: list[Entry]) -> None:
    """Add a clause's terms. A place goes to the terms just before it, or after it if the clause opens with one.

    An "or" or a "no" that has nothing to go with is ignored.
    """
    items, first = _shares_given(_relations_placed(items)), len(entries)
    group: list[int] = []  # positions of the latest terms, which would share a place
    opening: Place = ()
    negation, previous = "", "start"  # the word that negates the next term, and the kind of the last item
    spreads = False  # the last term was negated by a word, which covers the terms joined to it
    after_or = False
    for item in items:
        last = entries[group[-1]].term if group else None
        if not isinstance(item, Mark):
            # "red and yellow on top" and "white cloud in the centre" share a place; "beach blue top" does not.
            joined = type(last) is type(item) if previous == "and" else previous == "term" and isinstance(last, Colour)
            joined &= previous == "and" or isinstance(item, Colour | Word)
            covered = spreads and joined and (previous == "and" or isinstance(item, Word))
            if (negation or covered) and isinstance(item, Colour) and item.share is not None:
                raise UsageError("a share cannot be negated")
            has_place = isinstance(item, Colour | Word) and item.place
            group = [*group, len(entries)] if joined and not has_place else [len(entries)]
            term = item if has_place else placed(item, opening)
            entries.append(Entry(term, bool(negation or covered), after_or, len(entries) == first))
            spreads, negation, previous, after_or = covered or negation not in ("", "-"), "", "term", False
        elif item.kind == "place":
            if opening or not (group or (len(items) == 1 and entries)):
                opening = tuple(sorted({*(opening if previous == "place" else ()), *item.place}))
            elif isinstance(last, Colour | Word) and (negation or after_or):  # "red not in the centre"
                group = [len(entries)]
                entries.append(Entry(last._replace(place=item.place), bool(negation), after_or))
                negation, after_or = "", False
            else:
                for at in group or [len(entries) - 1]:
                    entries[at] = entries[at]._replace(term=placed(entries[at].term, item.place))
            previous = "place"
        else:
            if item.kind == "no" or (item.kind == "or" and last and entries[group[-1]].negated):
                negation = item.text  # "without red or yellow" means neither
            elif item.kind == "or":
                after_or = bool(entries)
            if previous != "place" or item.kind not in ("and", "or"):
                previous = "and" if item.kind == "or" else item.kind


def _is_fact(term: Term) -> bool:
    return _is_fact(term.children[0]) if isinstance(term, Or) else isinstance(term, Fact)


def as_terms(entries: list[Entry]) -> list[Term]:
    """An "or" joins the two terms beside it, as in "dogs in Kenya or Tanzania", unless its sides mirror each other."""
    clauses: list[list[list[Term]]] = []  # each as its sides, which "or" parts
    for term, negated, is_alternative, opens_clause in entries:
        if opens_clause and not is_alternative:
            clauses.append([])
        if is_alternative or opens_clause:
            clauses[-1].append([])
        clauses[-1][-1].append(Not(term) if negated else term)
    alternatives: list[list[Term]] = []
    for sides in clauses:
        patterns = {tuple(map(_is_fact, side)) for side in sides}
        if len(sides) > 1 and len(patterns) == 1 and _is_fact(sides[0][0]) != _is_fact(sides[0][-1]):
            sides = [[And(tuple(side))] for side in sides]  # "dogs in Kenya or cats in Japan"
        alternatives.append([])
        for first, *others in sides:
            alternatives[-1].append(first)
            alternatives += [[other] for other in others]
    return [Or(tuple(each)) if len(each) > 1 else each[0] for each in alternatives]
