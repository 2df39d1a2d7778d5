"""What a word that nothing knows was meant to be."""

from collections.abc import Iterator
from string import ascii_lowercase

from pixhound.colour.palette import NAMES
from pixhound.colour.regions import PLACES
from pixhound.query import words
from pixhound.query.dates import MONTHS
from pixhound.query.grammar import LOOKS
from pixhound.query.known import KnownWords

_SHORTEST, _LONGEST = 3, 30  # letters
_VOWELS = set("aeiouy")
_SURE_FROM = 7  # letters; a shorter word is one slip away from too many others for a rare slip to explain it


def _slips(word: str) -> Iterator[tuple[str, float]]:
    """Each text that one slip turns into `word`, with how rare that slip is."""
    for at in range(len(word) + 1):
        before, letter, after = word[:at], word[at : at + 1], word[at + 1 :]
        at_start = 0 if at else 1
        if after:
            yield before + after[0] + letter + after[1:], 1 + at_start
        if letter:
            yield before + after, 1 if letter == before[-1:] else 2.5 + at_start
        for other in ascii_lowercase:
            yield before + other + letter + after, 1 if other == letter else 2 + at_start
            if letter:
                yield before + other + after, (2 if {letter, other} <= _VOWELS else 3) + at_start


def _common_word_near(word: str, known: KnownWords) -> str | None:
    """For a long word with several slips, such as "elefants"."""
    from difflib import get_close_matches

    similar = known.built_in.spellings_like(word) if known.built_in else []
    near = get_close_matches(word, [*similar, *known.linked], 5, 0.8) if len(word) >= _SURE_FROM else []
    common = [each for each in near if each in known.linked or (known.built_in and known.built_in.is_concrete(each))]
    return common[0] if len(set(map(words.key, common))) == 1 else None


def correction(word: str, known: KnownWords, is_name: bool) -> str | None:
    """The one word that is clearly the likeliest. A name is corrected only to the library's own words."""
    word = "".join(words.plain(word))
    if not (_SHORTEST <= len(word) <= _LONGEST and word.isalpha()):
        return None
    rarity = dict(sorted(_slips(word), key=lambda slip: -slip[1]))
    slips = [slip for slip in rarity if len(slip) >= _SHORTEST]
    own = [slip for slip in slips if words.key(slip) in known.linked or slip in (*NAMES, *MONTHS, *LOOKS)]
    own += known.written.words_among(slips) if known.written else []
    common = [slip for slip in slips if words.key(slip) in known.spellings]
    entries = known.built_in.entries_among(slips) if known.built_in and not is_name else {}
    common += [slip for slip in entries if known.built_in and known.built_in.is_concrete(slip)]
    costs = {slip: rarity[slip] for slip in entries} | {slip: rarity[slip] - 1.2 for slip in common}
    # Singulars and plurals share a key, so the library knows texts such as "kenyas" too.
    costs |= {slip: rarity[slip] - (1.4 if slip in entries or words.stem(slip) == slip else 1.3) for slip in own}
    if not (ranked := sorted(costs, key=costs.__getitem__)):
        return None if is_name else _common_word_near(word, known)
    best = ranked[0]
    meaning = entries.get(best, best)
    rivals = (slip for slip in ranked if entries.get(slip, slip) != meaning and words.key(slip) != words.key(best))
    is_clear = costs.get(next(rivals, ""), 99) > costs[best] + 0.15
    return best if is_clear and costs[best] <= (3 if len(word) >= _SURE_FROM else 2 if len(word) > 4 else 1) else None


def unknown_word(word: str, known_words: KnownWords) -> str:
    from difflib import get_close_matches

    known = known_words.spellings
    if words.key(word) in (*NAMES, *PLACES):
        return f"unknown word {word!r}: it is a colour or a place, but not yet a keyword or tag."
    # The index's own keywords are the likelier, so the far larger vocabulary is tried only if none is near.
    near = [known.get(key, key) for key in get_close_matches(words.key(word), {*known, *NAMES, *PLACES}, 3, 0.8)]
    if not near and known_words.built_in:
        near = get_close_matches(word, known_words.built_in.spellings_like(word), 3, 0.8)
    near = near or [known[key] for key in get_close_matches(words.key(word), known, 3, 0.7)]
    advice = f"did you mean {' or '.join(map(repr, near))}?" if near else "see `pixhound keywords list`."
    return f"unknown word {word!r}: {advice}"
