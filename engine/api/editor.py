"""The calls that change a collection."""

import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

from pixhound.api.reader import Reader
from pixhound.common.text import printable
from pixhound.errors import ImageError
from pixhound.query import words
from pixhound.query.parameters import several
from pixhound.query.requests import ImageLike
from pixhound.results import Checked, Hit, Report, Undone
from pixhound.search.examples import holds_another, require_record
from pixhound.sources.keys import AnyPath, canonical
from pixhound.store.records import Record
from pixhound.store.tables import Tables

if TYPE_CHECKING:
    from pixhound.keywords.manager import Keywords

Result = TypeVar("Result")


def _flat(values: Iterable[Any]) -> list[Any]:
    return [item for value in values for item in several(value)]


class Editor(Reader):
    def index(
        self,
        *paths: AnyPath | Iterable[AnyPath],
        exclude: str | Iterable[str] = (),
        dry_run: bool = False,
        retry_failed: bool = False,
        neural: bool = False,
        model: str | None = None,
        workers: int | None = None,
        scheduler: Any = None,
        progress: bool = False,
    ) -> Report:
        """Add or refresh photos, and give any that lack a vector or field what they lack. No photo is written to.

        Args:
            *paths: Folders and files. With none, all known ones are refreshed.
            exclude: Patterns of files and folders to skip. They are remembered; "" forgets them.
            dry_run: Count what would change, and change nothing.
            retry_failed: Try again the files that did not decode.
            neural: Add free-text search, which needs the neural extra.
            model: The same with another CLIP or SigLIP model, by its name on the hub or its folder.
            workers: How many threads decode; by default one for each core.
            scheduler: A Dask address or client, on whose workers the photos are decoded.
            progress: Show a progress bar.

        Returns:
            What changed, and the files and folders that could not be read.

        Raises:
            PixhoundError: A new path does not exist, or the model or the cluster cannot be reached.
            BusyError: Another run is changing the photos.
        """
        from pixhound.indexing import commands
        from pixhound.indexing.pool import Pool

        named = commands.named_paths(self._folder, _flat(paths))
        if any(path is not None for path in paths) and not named:  # an empty list must not mean "everything"
            return Report(photos=len(self))
        patterns = list(map(os.fsdecode, several(exclude)))
        if dry_run:
            return commands.dry_run(self._folder, named, patterns, retry_failed)
        with Pool(self.path, workers, scheduler, progress) as pool:
            return commands.index(self._folder, pool, named, patterns, retry_failed, os.fspath(model or "") or neural)

    def train(self, *, workers: int | None = None, scheduler: Any = None, progress: bool = False) -> Report:
        """Refresh, then fit the texture codebook to this collection, which decodes every photo again.

        Args:
            workers: As for `index`.
            scheduler: As for `index`.
            progress: As for `index`.

        Returns:
            The report of the refresh.

        Raises:
            PixhoundError: A folder is offline, or no photo can be read.
            BusyError: Another run is changing the photos.
        """
        from pixhound.indexing import commands
        from pixhound.indexing.pool import Pool

        with Pool(self.path, workers, scheduler, progress) as pool:
            return commands.train(self._folder, pool)

    def remove(self, *paths: AnyPath | Hit | Iterable[AnyPath | Hit], erase: bool = False) -> int:
        """Forget photos, until they are indexed by name. No file is touched.

        Args:
            *paths: Photos, hits or folders.
            erase: Also wipe their paths, features and tags from the store, for good.

        Returns:
            How many photos were forgotten.

        Raises:
            NotIndexedError: Nothing is indexed at one of the paths. Nothing is forgotten then.
            BusyError: Another run is changing the photos.
        """
        from pixhound.indexing.upkeep import remove

        named = [getattr(path, "key", None) or getattr(path, "path", path) for path in _flat(paths)]
        with self._folder.changing_photos() as store:
            return store.write(lambda tables: remove(tables, named, erase))

    def relocate(self, old: AnyPath, new: AnyPath) -> int:
        """Follow a folder that has moved, without reading its photos.

        Args:
            old: Where it was indexed.
            new: Where it is now.

        Returns:
            How many photos were moved.

        Raises:
            NotIndexedError: Nothing is indexed at `old`.
            PixhoundError: None of those photos is at `new`.
        """
        from pixhound.indexing.upkeep import relocate

        with self._folder.changing_photos() as store:
            return store.write(lambda tables: relocate(tables, old, canonical(new)))

    def check(self) -> Checked:
        """Verify the whole index, and rebuild any damaged derived file.

        Returns:
            How many photos there are, and whether anything was rebuilt.

        Raises:
            StoreError: The store itself is damaged.
        """
        from pixhound.reports.check import check

        return check(self._folder)

    def tag(self, keyword: str, *images: ImageLike) -> None:
        """Give photos a keyword.

        Args:
            keyword: One word or several.
            *images: Indexed photos, by path, id or hit.

        Raises:
            UsageError: The keyword is empty or too long.
            NotIndexedError: A photo is not in the collection. None is tagged then.
        """
        from pixhound.keywords.teaching import tag

        name = words.keyword(keyword)
        self._teach("tag", _flat(images), lambda tables, records: tag(tables, name, records))

    def untag(self, keyword: str, *images: ImageLike) -> None:
        """Take a keyword off photos, whether it was typed, read from the file or guessed.

        Args:
            keyword: As it was stored.
            *images: Indexed photos, by path, id or hit.

        Raises:
            UsageError: The keyword is unknown.
            NotIndexedError: A photo is not in the collection. Nothing changes then.
        """
        from pixhound.keywords.teaching import untag

        name = words.keyword(keyword)
        self._teach("untag", _flat(images), lambda tables, records: untag(tables, name, records))

    def feedback(self, text: str, *, good: Iterable[ImageLike] = (), bad: Iterable[ImageLike] = ()) -> list[str]:
        """Teach keywords from photos that fit them and photos that do not. It is stored.

        Args:
            text: A query. Each of its keywords is taught, and an unknown word becomes a new one.
            good: Indexed photos that fit.
            bad: Indexed photos that do not.

        Returns:
            The keywords that were taught.

        Raises:
            UsageError: The text holds no keyword, or a photo is both good and bad.
            NotIndexedError: A photo is not in the collection. Nothing changes then.
        """
        from pixhound.keywords.teaching import feedback

        good, bad = several(good), several(bad)
        return self._teach(
            "feedback", good + bad, lambda tables, found: feedback(tables, text, found[: len(good)], found[len(good) :])
        )

    def undo(self) -> Undone:
        """Take back the last tag, untag, feedback or import. Each call goes one further back.

        Returns:
            Which kind of change it was, its keywords, and how many photos it had changed.

        Raises:
            UsageError: There is nothing to undo.
        """
        from pixhound.keywords.history import undo

        return self._folder.writable().write(undo)

    @property
    def keywords(self) -> "Keywords":
        """The list of keywords, the colour table, and the export and import of tags."""
        from pixhound.keywords.manager import Keywords

        return Keywords(self._folder)

    def _teach(self, action: str, images: list[ImageLike], change: Callable[[Tables, list[Record]], Result]) -> Result:
        """Change the keywords of some photos, so that `undo` can take it back. A path means what is there now."""
        from pixhound.keywords.history import undoable

        by_path = [image for image in images if isinstance(image, str | os.PathLike) and not isinstance(image, Hit)]
        with self._folder.writable().read() as tables:
            named = [require_record(tables, image) for image in by_path]
        if changed := list(filter(holds_another, named)):
            from pixhound.indexing.commands import catch_up

            catch_up(self._folder, [record.file.path for record in changed])

        def write(tables: Tables) -> Result:
            if unreadable := [record for record in changed if tables.record_at(record.file.path) == record]:
                raise ImageError(f"{printable(unreadable[0].file.path)} has changed, and cannot be read now")
            records = [require_record(tables, image) for image in images]
            return undoable(tables, action, lambda: change(tables, records))

        return self._folder.writable().write(write)
