"""Random histories of a library, against a simple model."""

import shutil
import tempfile
from pathlib import Path

from helpers import everything, links, noise
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule

from pixhound import Collection

NAMES = st.sampled_from([f"{folder}{name}.png" for folder in ("", "sub/") for name in "abc"])
WORDS = st.sampled_from(["zorb", "quux"])
PICKS = st.integers(0, 99)


class Library(RuleBasedStateMachine):
    """The model: each path holds a picture, and each picture has links."""

    def __init__(self):
        super().__init__()
        self.scratch = Path(tempfile.mkdtemp()).resolve()
        self.folder, self.photos = self.scratch / "photos", Collection(self.scratch / "index")
        (self.folder / "sub").mkdir(parents=True)
        (self.folder / "notes.txt").touch()
        self.files, self.indexed, self.links, self.bin, self.made = {}, {}, {}, [], 0

    def teardown(self):
        shutil.rmtree(self.scratch)

    def pick(self, number, among):
        return sorted(among)[number % len(among)]

    def discard(self, name):
        if name in self.files:
            self.bin.append((self.files.pop(name), (self.folder / name).read_bytes()))
            (self.folder / name).unlink()

    def draw(self, name):
        self.made += 1
        noise(self.folder / name, self.made)

    @rule(name=NAMES)
    def add_or_change(self, name):
        # A new picture under an indexed name counts as an edit, so settle what came before, and the edit itself.
        self.refresh()
        self.draw(name)
        self.files.setdefault(name, self.made)
        self.refresh()

    @precondition(lambda self: self.files)
    @rule(number=PICKS, target_name=NAMES)
    def move(self, number, target_name):
        if (name := self.pick(number, self.files)) != target_name:
            self.discard(target_name)
            (self.folder / name).rename(self.folder / target_name)
            self.files[target_name] = self.files.pop(name)

    @precondition(lambda self: self.files)
    @rule(number=PICKS)
    def delete(self, number):
        self.discard(self.pick(number, self.files))

    @precondition(lambda self: self.bin)
    @rule(name=NAMES)
    def restore(self, name):
        picture, data = self.bin.pop()
        self.discard(name)
        (self.folder / name).write_bytes(data)
        self.files[name] = picture

    @precondition(lambda self: self.indexed)
    @rule(number=PICKS, word=WORDS, action=st.sampled_from(["tag", "good", "bad"]))
    def teach(self, number, word, action):
        name = self.pick(number, self.indexed)
        own = self.links.setdefault(self.indexed[name], {})
        weight, source = own.get(word, (0, "feedback"))
        if action == "tag":
            self.photos.tag(word, self.folder / name)
            own[word] = (max(weight, 1), "tag")
        else:
            self.photos.feedback(word, **{action: [self.folder / name]})
            halved = weight / 2 if weight >= 2 or source == "tag" else 0
            own[word] = (weight + 1, source) if action == "good" else (halved, source)

    @rule()
    def reopen(self):
        self.photos.close()
        self.photos = Collection(self.scratch / "index")

    @rule()
    def refresh(self):
        self.photos.index(self.folder)
        self.indexed = dict(self.files)
        assert {hit.path for hit in everything(self.photos)} == {self.folder / name for name in self.files}
        for name, picture in self.files.items():
            assert links(self.photos, self.folder / name) == {
                w: link for w, link in self.links.get(picture, {}).items() if link[0]
            }
            assert self.photos.search(like=(self.folder / name).read_bytes())[0].path == self.folder / name
        assert self.photos.check() == (len(self.files), False)

    @precondition(lambda self: self.links)
    @rule(number=PICKS)
    def search(self, number):
        word = self.pick(number, {word for own in self.links.values() for word in own})
        weights = {
            self.folder / name: self.links.get(picture, {}).get(word, [0])[0] for name, picture in self.indexed.items()
        }
        assert [weights[hit.path] for hit in self.photos.search(f"tag:{word}")] == sorted(
            filter(None, weights.values()), reverse=True
        )


TestLibrary = Library.TestCase
TestLibrary.settings = settings(max_examples=25, stateful_step_count=30)
