"""Cuts a query into clauses, and those into tokens."""

import datetime
import re
from typing import NamedTuple, TypeAlias

from pixhound.errors import UsageError
from pixhound.query import words
from pixhound.query.dates import DatePhrase, date_at, may_hold_date
from pixhound.query.tree import Word

MAX_DEPTH = 10

_TOKEN = re.compile(
    r"""(?P<minus>(?<![^\s(])-(?=\S))
      | (?:(?P<prefix>tag|keyword|colou?r):\s*)? (?: ["“](?P<quoted>[^"”]*)["”] | (?P<hex>\#\w+) )
      | (?P<forced>tag|keyword|colou?r):\s*(?P<value>[^\s,;()]*)
      | (?P<share>\d+(?:\.\d+)?)\s*(?:%|percent\b)
      | (?:at[ ]least[ ] | (?P<fewer>under|below|(?:less|fewer)[ ]than)[ ] | (?P<more>over|above|more[ ]than)[ ])?
        (?P<stars>[1-5])\+?[ -]?stars?\b (?:[ ](?:or|and)[ ](?:more|up|above|better|higher)\b)?
      | (?P<comma>[,;]) | (?P<open>\() | (?P<close>\))
      | (?P<plain>[^\s,;"“”()]+(?:\(\d+\)[^\s,;"“”()]*)?)""",
    re.VERBOSE,
)
_KEYWORD_PREFIX = re.compile(r"(tag|keyword):\s*")
_WORD_END = re.compile(r"(?=[\s,;)])|$")
_PUNCTUATED = re.compile(r'[,;"“”%#:/()]|^-')


class Brackets(NamedTuple):
    clauses: list[list["Token"]]


Token: TypeAlias = re.Match[str] | Word | DatePhrase | Brackets  # a Word is a stored keyword, recognised whole


def clauses_in(folded: str, stored: frozenset[str], today: datetime.date | None) -> list[list[Token]]:
    """A bracket that is never closed runs to the end, and one that was never opened is ignored."""
    open_brackets: list[list[list[Token]]] = [[[]]]
    position, dated = 0, today if today and may_hold_date(folded) else None
    while token := _TOKEN.search(folded, position):
        clauses, position = open_brackets[-1], token.end()
        if literal := _stored_keyword(folded, token.start(), stored):
            clauses[-1].append(literal[0])
            position = literal[1]
        elif dated and token["plain"] and (date := date_at(folded, token.start(), dated)):
            clauses[-1].append(date)
            position = date.end
        elif token["comma"]:
            clauses.append([])
        elif token["open"]:
            if len(open_brackets) > MAX_DEPTH:
                raise UsageError(f"brackets are nested more than {MAX_DEPTH} deep")
            open_brackets.append([[]])
            clauses[-1].append(Brackets(open_brackets[-1]))
        elif not token["close"]:
            clauses[-1].append(token)
        elif len(open_brackets) > 1:
            open_brackets.pop()
    return open_brackets[0]


def _stored_keyword(folded: str, start: int, stored: frozenset[str]) -> tuple[Word, int] | None:
    """The longest keyword that is spelt out at a position and would otherwise be misread, and where it ends.

    That is any keyword after `tag:` or in double quotes, and one that holds the query's own punctuation.
    """
    prefix = _KEYWORD_PREFIX.match(folded, start)
    start = prefix.end() if prefix else start
    ends = [end.start() for end in _WORD_END.finditer(folded, start + 1, start + 2 * words.MAX_KEYWORD_BYTES)]
    for end in reversed(ends):
        typed = folded[start:end]
        inside = typed[1:-1] if len(typed) > 2 and typed[0] in '"“' and typed[-1] in '"”' else ""
        for keyword in (typed if prefix or _PUNCTUATED.search(typed) else "", inside, inside.replace('\\"', '"')):
            if keyword in stored:
                return Word(keyword, tagged=bool(prefix and prefix[1] == "tag")), end
    return None
