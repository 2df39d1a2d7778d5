"""Puts "and", "or" and "no" right where they cannot be meant as they stand."""

from pixhound.query.arrange import Item, Mark, is_mark
from pixhound.query.known import Written
from pixhound.query.tree import Fact, Or

_OR = Mark("or", "or")


def without_gaps(items: list[Item]) -> list[Item]:
    """Without unknown words and empty brackets, nor the joint or share that was about one."""
    kept: list[Item] = []
    rest = items[::-1]
    while rest:
        if not is_mark(item := rest.pop(), "unknown", "nothing"):
            kept.append(item)
            continue
        follows_a_term = bool(kept) and not is_mark(kept[-1], "filler", "no", "share", "or")
        while kept and is_mark(kept[-1], "filler", "share"):
            kept.pop()
        if kept and is_mark(kept[-1], "or"):
            kept.pop()
        elif rest and is_mark(rest[-1], "or", "and") and not follows_a_term:
            rest.pop()  # the next term takes its place, also after a "no"
        elif kept and is_mark(kept[-1], "no"):
            kept.pop()
    return kept


def _as_fact(item: Item, written: Written | None) -> Fact | None:
    """An everyday word that names a place counts as one."""
    if isinstance(item, Mark) and item.kind == "word" and written and written.names_place(item.text):
        return Fact(item.text)
    first = item.children[0] if isinstance(item, Or) else item
    return first if isinstance(first, Fact) else None


def _exclude_each_other(first: Fact, second: Fact, written: Written | None) -> bool:
    if first.kind == second.kind == "date":
        return not first.value.overlaps(second.value)
    are_names = {first.kind, second.kind} <= {"words", "camera"}
    return are_names and written is not None and written.exclude_each_other(first.text, second.text)


def with_alternatives(clauses: list[list[Item]], written: Written | None) -> list[list[Item]]:
    """No photo is from "2019 and 2021", or from "Kenya, Japan", so such an "and" or comma means "or"."""
    comma, joined = Mark("comma", ","), list[list[Item]]([[]])
    items = [item for clause in clauses for item in (comma, *clause)][1:]
    content = [at for at, item in enumerate(items) if not is_mark(item, "filler")]
    for before, at, after in zip(content, content[1:], content[2:], strict=False):
        first = _as_fact(items[before], written) if is_mark(items[at], "and", "comma") else None
        if first and (second := _as_fact(items[after], written)) and _exclude_each_other(first, second, written):
            items[at] = _OR
            for side, fact in ((before, first), (after, second)):
                items[side] = fact if isinstance(items[side], Mark) else items[side]
    for item in items:
        if item is comma:
            joined.append([])
        else:
            joined[-1].append(item)
    return joined
