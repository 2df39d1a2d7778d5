"""Which words and phrases the text encoder knows, from WordNet and from SCOWL's lists by commonness."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from PIL.ImageColor import colormap

from pixhound.colour.palette import NAMES
from pixhound.query import words
from pixhound.query.grammar import is_grammar

# WordNet's files of nouns for what can be seen: animals, artifacts, foods, natural objects and plants.
_THINGS = {5, 6, 13, 17, 20}
_PLANTS, _PEOPLE, _BROADEST = 20, 18, 3
_ABSTRACT = {
    7,
    9,
    16,
    21,
    22,
    23,
    24,
    26,
}  # attributes, thoughts, motives, possessions, quantities, states and the like
# SCOWL's levels, at which a list has about 12,000, 50,000, 100,000 and 130,000 spellings.
_EVERYDAY, _COMMON, _KNOWN, _RARE = 20, 35, 60, 70
_ENDINGS = [("s", ""), ("es", ""), ("ies", "y"), ("men", "man"), ("ied", "y"), ("ily", "y"), ("ly", "")] + [
    (ending, stem) for ending in ("ed", "ing", "er", "est") for stem in ("e", "")
]
_NUMBERS = "zero one two three four five six seven eight nine ten".split()
_ALIASES = {"gray": "grey"} | {str(number): name for number, name in enumerate(_NUMBERS)}
_ENTRY = "[a-z]+( [a-z]+){0,2}"
_LONGEST = 24  # letters
_LISTED = Path(__file__).with_name("words.txt")


Listed = dict[str, list[str]]  # the words in each section of words.txt
Synsets = dict[str, list[str]]  # the fields of each meaning of a noun, by its offset


class Sense(NamedTuple):
    file: int
    rank: int  # among the meanings of its word, commonest first
    is_name: bool  # of one particular thing
    is_heading: bool  # the word is the usual one for this meaning
    offset: str  # by which WordNet names the meaning


class WordList(NamedTuple):
    entries: list[str]  # each gets a vector
    spellings: dict[str, str]  # each entry, and its inflections, with the entry
    concrete: set[str]  # the entries that `describe` may name
    colours: set[str]  # the entries that are read as CSS colours where they stand alone
    kinds: dict[str, set[str]]  # for each class, concrete or broad entry: the things of that kind, itself included


def _lines(path: Path) -> Iterator[list[str]]:
    return (line.split() for line in path.read_text("latin-1").splitlines() if line[:1] not in " #")


def _plain(lemma: str) -> str:
    return " ".join(words.split(words.fold(lemma)))


def _plural(entry: str) -> str:
    """Where the lists have none. A wrong one does no harm, since nobody types it."""
    return re.sub(r"([^aeiou])ys$", r"\1ies", re.sub(r"(s|x|ch|sh)s$", r"\1es", f"{entry}s"))


def _noun_senses(wordnet: Path, synsets: Synsets) -> dict[str, list[Sense]]:
    return {
        _plain(lemma): [
            Sense(int(synset[1]), rank, "@i" in synset, synset[4].lower() == lemma, synset[0])
            for rank, synset in enumerate(synsets[offset] for offset in rest[-int(count) :])
        ]
        for lemma, _, count, *rest in _lines(wordnet / "index.noun")
    }


def _kinds(listed: Listed, classes: list[str], nouns: dict[str, list[Sense]], synsets: Synsets) -> dict[str, set[str]]:
    """A beagle is a dog, and an animal. Each word is taken in its commonest meaning that can be seen."""

    def meaning(word: str) -> str | None:
        senses = nouns.get("person" if word == "people" else word, [])
        # A toaster or a skunk is a person only in a manner of speaking.
        is_person = word not in classes and any(sense.file == _PEOPLE for sense in senses[:1])
        files = {_PEOPLE} if is_person else {*_THINGS, _BROADEST}
        return next((sense.offset for sense in senses if sense.file in files), None)

    def lineage(offset: str | None) -> set[str]:
        pointers = pairwise(synsets[offset]) if offset else ()
        above = (lineage(target) for symbol, target in pointers if symbol == "@" and target in synsets)
        return set(filter(None, [offset])).union(*above)

    things = listed["concrete"] + classes
    names = things + listed["broad"]
    lineages = {thing: lineage(meaning(thing)) for thing in things}
    meanings = {name: meaning(name) for name in names}
    return {name: {name, *(thing for thing in things if meanings[name] in lineages[thing])} for name in names}


def _levels(scowl: Path, kind: str) -> dict[str, int]:
    levels: dict[str, int] = defaultdict(lambda: 100)
    for dialect in ("english", "american", "british"):
        for path in scowl.glob(f"{dialect}-{kind}.*"):
            for word in filter(re.compile("[a-z]{2,}").fullmatch, path.read_text("latin-1").lower().split()):
                levels[word] = min(levels[word], int(path.suffix[1:]))
    return levels


def read_listed() -> Listed:
    sections = (section.partition("\n") for section in re.split(r"^\[", _LISTED.read_text(), flags=re.MULTILINE)[1:])
    return {title.rstrip("]"): [word.strip() for word in body.split(",")] for title, _, body in sections}


def choose_words(wordnet: Path, scowl: Path, classes: list[str], frequent: list[str]) -> WordList:
    """The backbone's `classes` and the captions' `frequent` words are kept, however rare they are elsewhere."""
    synsets = {fields[0]: fields for fields in _lines(wordnet / "data.noun")}
    nouns, levels, capitals = _noun_senses(wordnet, synsets), _levels(scowl, "words"), _levels(scowl, "upper")
    others = {_plain(fields[0]) for part in ("verb", "adj") for fields in _lines(wordnet / f"index.{part}")}
    irregular = {f[0]: f[1] for part in ("adj", "verb", "noun") for f in _lines(wordnet / f"{part}.exc")}
    listed = read_listed()

    def is_wanted(lemma: str) -> bool:
        senses, level = nouns.get(lemma, []), max(levels[word] for word in lemma.split())
        things = [sense for sense in senses if sense.file in _THINGS and sense.rank < 2]
        if " " in lemma:
            is_landmark = any(sense.is_name and sense.file == 6 for sense in senses)
            return is_landmark or (level <= _EVERYDAY and any(sense.is_heading and not sense.rank for sense in things))
        if level > _RARE:  # "Christmas" and "Dalmatian", but no person's name, since those are users' tags
            kinds = [sense for sense in things if not sense.is_name]
            is_known = capitals[lemma] <= (_KNOWN if kinds else _COMMON)
            return is_known and bool(senses) and not any(sense.file == _PEOPLE and sense.is_name for sense in senses)
        if level > _KNOWN:
            return any(sense.is_heading and not sense.rank and sense.file != _PLANTS for sense in things)
        is_abstract = lemma not in others and all(sense.file in _ABSTRACT for sense in senses)
        return level <= (_EVERYDAY if is_abstract else _COMMON) or bool(things)

    entries = {lemma for lemma in (*nouns, *others) if re.fullmatch(_ENTRY, lemma) and is_wanted(lemma)}
    entries |= {*listed["concrete"], *listed["other"]}

    def entry_for(word: str) -> str | None:
        undoubled = re.sub(r"(.)\1(ed|ing|er|est)$", r"\1", word)
        stems = [word.removesuffix(ending) + stem for ending, stem in _ENDINGS if word.endswith(ending)]
        return next((each for each in (word, irregular.get(word), *stems, undoubled) if each in entries), None)

    added = (word for word in map(_plain, classes + frequent) if re.fullmatch(_ENTRY, word))
    entries |= {word for word in added if word.endswith("ing") or not entry_for(word)}
    entries = {entry for entry in entries if not is_grammar(entry) and len(entry) <= _LONGEST}
    entries |= {*listed["concrete"], *listed["broad"], *listed["other"], *NAMES, "light", "dark"}
    spellings = {word: entry for word in (*levels, *irregular) if levels[word] <= _RARE and (entry := entry_for(word))}
    spellings = {
        _plural(entry): entry for entry in sorted(entries) if entry not in others or entry in nouns
    } | spellings
    spellings = {word: entry for word, entry in spellings.items() if not is_grammar(word)} | _ALIASES
    spellings |= {entry: entry for entry in entries}
    concrete = listed["concrete"]
    kinds = {name: things for name, things in _kinds(listed, classes, nouns, synsets).items() if name in entries}
    return WordList(sorted(entries), spellings, set(concrete), entries & colormap.keys() - {*concrete, *NAMES}, kinds)
