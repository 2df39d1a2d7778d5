"""Gives the places, shares and negations of one clause to the terms that they belong to."""

from typing import NamedTuple

from pixhound.errors import UsageError
from pixhound.query.terms import Colour, Word
from pixhound.regions import PLACES, Place

_RELATIONS = {"over": True, "above": True, "under": False, "below": False}  # whether the first lies higher


class Mark(NamedTuple):
    """Something read that is not a term: a place, a share, an unknown word, or a joint such as "and" or "no"."""

    kind: str
    text: str
    place: Place = ()


Item = Colour | Word | Mark


def _is(items: list[Item], *kinds: str) -> bool:
    return any(isinstance(item, Mark) and item.kind in kinds for item in items)


def _relations_placed(items: list[Item]) -> list[Item]:
    """In "blue over green" the colours get places. Between keywords, "over" and "under" are filler."""
    placed = list(items)
    for at, item in enumerate(items[:-1]):
        if isinstance(item, Mark) and item.text in _RELATIONS:
            before, after = items[at - 1] if at else None, items[at + 1]
            if isinstance(after, Mark) and after.kind == "share":
                raise UsageError(f"'{item.text} {after.text}' is not supported: a share is a target, as in '30% blue'")
            if isinstance(before, Colour) and isinstance(after, Colour) and not _is(items[at + 2 : at + 3], "place"):
                upper, lower = (before, after) if _RELATIONS[item.text] else (after, before)
                placed[at - 1 : at + 2] = (
                    upper._replace(place=PLACES["top"]),
                    Mark("over", ""),
                    lower._replace(place=PLACES["bottom"]),
                )
    return [item for item in placed if not _is([item], "over", "under")]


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
    return [item for item in given if not _is([item], "share")]


def arrange(items: list[Item], terms: list[Colour | Word]) -> None:
    """Add a clause's terms. A place goes to the terms just before it, or after it if the clause opens with one."""
    items = _shares_given(_relations_placed(items))
    group: list[int] = []  # positions of the latest terms, which would share a place
    opening: Place = ()
    negation, previous = "", "start"  # the word that negates the next term, and the kind of the last item
    spreads = False  # the last term was negated by a word, which covers the terms joined to it
    for item in items:
        last = terms[group[-1]] if group else None
        if not isinstance(item, Mark):
            # "red and yellow on top" and "white cloud in the centre" share a place; "beach blue top" does not.
            joined = type(last) is type(item) if previous == "and" else previous == "term" and isinstance(last, Colour)
            covered = spreads and joined and (previous == "and" or isinstance(item, Word))
            if (negation or covered) and isinstance(item, Colour) and item.share is not None:
                raise UsageError("a share cannot be negated")
            group = [*group, len(terms)] if joined and not item.place else [len(terms)]
            terms.append(item._replace(negated=bool(negation or covered), place=item.place or opening))
            spreads, negation, previous = covered or negation not in ("", "-"), "", "term"
        elif item.kind == "place":
            if opening or not (group or (len(items) == 1 and terms)):
                opening = _union(opening if previous == "place" else (), item.place)
            elif negation and last:  # "red not in the centre"
                group, negation = [len(terms)], ""
                terms.append(last._replace(place=item.place, negated=True))
            else:
                for at in group or [len(terms) - 1]:
                    terms[at] = terms[at]._replace(place=_union(terms[at].place, item.place))
            previous = "place"
        elif item.kind == "or" and not (last and last.negated):
            raise UsageError("'or' is not supported: every term must fit, so search for each in turn")
        else:
            negation = item.text if item.kind in ("no", "or") else negation
            if previous != "place" or item.kind not in ("and", "or"):
                previous = "and" if item.kind == "or" else item.kind
    if negation or (opening and previous == "place"):
        raise UsageError(f"{items[-1].text!r} needs a colour or keyword to go with it")


def _union(first: Place, second: Place) -> Place:
    return tuple(sorted({*first, *second}))
