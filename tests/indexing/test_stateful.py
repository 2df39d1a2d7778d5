"""Random histories of a library, against a simple model: every tag is on its picture, or waits for it."""

import json
import shutil
import tempfile
from pathlib import Path

from helpers import everything, links, noise
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from pixhound import Collection, NotIndexedError
from pixhound.sources.access import digest_at

ROOTS = ("disk", "card")
NAMES = st.sampled_from([f"{folder}/{name}.png" for folder in (*ROOTS, "disk/sub") for name in "ab"])
PICKS = st.integers(0, 99)


class Library(RuleBasedStateMachine):
    """Each tag is given once, to one picture. The card can be unplugged."""

    def __init__(self):
        super().__init__()
        self.top = Path(tempfile.mkdtemp()).resolve()
        self.photos, self.plugged, self.bin, self.made = Collection(self.top / "index"), True, [], 0
        self.tags = {}  # the digest of each tag's picture
        for name in ("disk/a.png", "disk/sub/a.png", "card/a.png"):
            self.overwrite(name)
        for root in ROOTS:
            (self.top / root / "notes.txt").touch()
        self.photos.index(self.top / root for root in ROOTS)

    def teardown(self):
        shutil.rmtree(self.top)

    def files(self):
        return sorted(path for root in ROOTS for path in (self.top / root).rglob("*.png"))

    def pick(self, number):
        return self.files()[number % len(self.files())]

    def vacated(self, name):
        """A path that can be written, once what it held is in the bin."""
        path = self.top / (name if self.plugged else name.replace("card", "disk"))
        if path.exists():
            self.bin.append(path.read_bytes())
            path.unlink()
        return path

    @rule(name=NAMES)
    def overwrite(self, name):
        self.made += 1
        noise(self.vacated(name), self.made)

    @precondition(lambda self: self.files())
    @rule(number=PICKS, name=NAMES, keep=st.booleans())
    def copy_or_rename(self, number, name, keep):
        data = (source := self.pick(number)).read_bytes()
        if not keep:
            source.unlink()
        self.vacated(name).write_bytes(data)

    @precondition(lambda self: self.files())
    @rule(first=PICKS, second=PICKS)
    def swap(self, first, second):
        if (one := self.pick(first)) != (other := self.pick(second)):
            one.rename(self.top / "between")
            other.rename(one)
            (self.top / "between").rename(other)

    @precondition(lambda self: self.files())
    @rule(number=PICKS)
    def delete(self, number):
        self.vacated(str(self.pick(number).relative_to(self.top)))

    @precondition(lambda self: self.bin)
    @rule(name=NAMES)
    def restore(self, name):
        data = self.bin.pop()
        self.vacated(name).write_bytes(data)

    @rule()
    def plug_or_unplug(self):
        there, away = self.top / "card", self.top / "away"
        there.rename(away) if self.plugged else away.rename(there)
        self.plugged = not self.plugged

    @precondition(lambda self: self.files())
    @rule(number=PICKS, by_feedback=st.booleans())
    def tag(self, number, by_feedback):
        path, word = self.pick(number), f"w{len(self.tags)}x"
        try:
            self.photos.feedback(word, good=[path]) if by_feedback else self.photos.tag(word, path)
        except NotIndexedError:
            return
        self.tags[word] = digest_at(bytes(path))

    @rule()
    def reopen(self):
        self.photos.close()
        self.photos = Collection(self.top / "index")

    @rule(folder=st.sampled_from([*ROOTS, "disk/sub"]))
    def refresh_a_part(self, folder):
        if (self.top / folder).exists():
            (self.top / folder / "notes.txt").touch()
            self.photos.index(self.top / folder)

    @rule()
    def refresh(self):
        report, files = self.photos.index(), self.files()
        assert {hit.path for hit in everything(self.photos) if self.plugged or "card" not in hit.path.parts} == set(
            files
        )
        found = {(word, digest_at(bytes(path))) for path in files for word in links(self.photos, path)}
        assert found <= set(self.tags.items())
        if self.plugged:
            present = {digest_at(bytes(path)) for path in files}
            assert found == {(word, digest) for word, digest in self.tags.items() if digest in present}
            assert bool(report.waiting) == (len(found) < len(self.tags))
        assert self.photos.check().photos == len(self.photos)

    @invariant()
    def every_tag_is_with_its_picture_and_no_other(self):
        self.photos.keywords.export(file := self.top / "tags.json")
        rows = [row for row in json.loads(file.read_text()) if "digest" in row]
        assert {(row["keyword"], bytes.fromhex(row["digest"][1:])) for row in rows} == set(self.tags.items())


TestLibrary = Library.TestCase
TestLibrary.settings = settings(max_examples=60, stateful_step_count=40)
