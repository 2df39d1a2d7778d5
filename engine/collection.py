"""The public API. The command line and the HTTP server are thin layers over it."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, Unpack

from pixhound.cores import usable_cores
from pixhound.errors import ImageError, UsageError
from pixhound.folder import IndexFolder, default_folder
from pixhound.paths import AnyPath, as_path, canonical
from pixhound.query import words
from pixhound.query.filters import FilterOptions, read_filters, several
from pixhound.records import Record
from pixhound.results import Checked, Description, Groups, Hit, Hits, Info, Photo, Report, Undone, printable
from pixhound.search.engine import Search, fetch_together
from pixhound.search.examples import ImageLike, holds_another, require_record
from pixhound.search.request import read_request
from pixhound.settings import DUPLICATE_THRESHOLD
from pixhound.store.layout import Tables

if TYPE_CHECKING:
    from pixhound.keywords.manager import Keywords

__all__ = ["Collection", "Hit", "Hits"]

Result = TypeVar("Result")


def _flat(values: Iterable[Any]) -> list[Any]:
    return [item for value in values for item in several(value)]


class Collection:
    """The photos of one index folder. It can be used from many threads, and sees other processes' commits.

    An image is a path, a file's bytes, a PIL image, a NumPy array, an earlier hit or a photo's id.
    """

    def __init__(
        self,
        path: AnyPath | None = None,
        *,
        readonly: bool = False,
        preset: str | None = None,
        classes: int | None = None,
        sample_photos: int | None = None,
        sample_windows: int | None = None,
        seed: int | None = None,
    ) -> None:
        """With no path: $PIXHOUND_INDEX, else the user's data folder. The settings apply when the index is made."""
        changes = {"classes": classes, "sample_photos": sample_photos, "sample_windows": sample_windows, "seed": seed}
        self.path = as_path(canonical(default_folder() if path is None else path))
        self._folder = IndexFolder(self.path, readonly, preset, {k: v for k, v in changes.items() if v is not None})

    def close(self) -> None:
        self._folder.close()

    def __enter__(self) -> "Collection":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        if not self._folder.exists():
            return 0
        with self._folder.store.read() as tables:
            return tables.size("files")

    def __repr__(self) -> str:
        return f"Collection({os.fspath(self.path)!r})"

    @property
    def readonly(self) -> bool:
        return self._folder.readonly

    @property
    def is_neural(self) -> bool:
        """Whether the index has the neural descriptor, and so takes free text."""
        with self._folder.store.read() as tables:
            return tables.blob("neural") is not None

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
        """Add or refresh folders and files; with none, all known ones. `scheduler` is a Dask address or Client."""
        from pixhound.indexing import commands

        named = commands.named_paths(self._folder, _flat(paths))
        if any(path is not None for path in paths) and not named:  # an empty list must not mean "everything"
            return Report(photos=len(self))
        patterns = list(map(os.fsdecode, several(exclude)))
        if dry_run:
            return commands.dry_run(self._folder, named, patterns, retry_failed)
        wanted = os.fspath(model) if model else neural
        return commands.index(self._folder, named, patterns, retry_failed, wanted, workers, scheduler, progress)

    def train(self, *, workers: int | None = None, scheduler: Any = None, progress: bool = False) -> Report:
        """Refresh, then fit the texture codebook to this collection, which decodes every photo again."""
        from pixhound.indexing import commands

        return commands.train(self._folder, workers, scheduler, progress)

    def search(
        self,
        text: str | None = None,
        *,
        like: ImageLike = None,
        by: str | None = None,
        good: Iterable[ImageLike] = (),
        bad: Iterable[ImageLike] = (),
        refine: str | None = None,
        alpha: float = 1.0,
        beta: float = 0.75,
        gamma: float = 0.25,
        limit: int = 20,
        offset: int = 0,
        min_score: float = 0.0,
        exact: bool = False,
        explain: bool = False,
        **filters: Unpack[FilterOptions],
    ) -> Hits:
        """The photos that best fit text, an example, good and bad marks and filters together. `limit=0` is all."""
        request = read_request(
            text, like, by, good, bad, refine, alpha, beta, gamma, limit, offset, min_score, exact, explain, **filters
        )
        with self._folder.snapshots.current() as (snapshot, tables):
            search = Search(request, snapshot, tables)
        return search.prepare().hits()

    def search_many(self, queries: Iterable[str | Mapping[str, Any]], **shared: Any) -> list[Hits]:
        """`search` for each query, a text or a dict of parameters, on one state of the index and on all cores."""
        from concurrent.futures import ThreadPoolExecutor

        requests = [
            read_request(**shared | (dict(q) if isinstance(q, Mapping) else {"text": q})) for q in several(queries)
        ]
        with self._folder.snapshots.current() as (snapshot, tables):
            searches = [Search(request, snapshot, tables) for request in requests]
        with ThreadPoolExecutor(usable_cores()) as pool:
            list(pool.map(Search.prepare, [search for search in searches if search.decodes]))
        fetch_together([search if search.decodes else search.prepare() for search in searches])
        return [search.hits() for search in searches]

    def feedback(self, text: str, *, good: Iterable[ImageLike] = (), bad: Iterable[ImageLike] = ()) -> list[str]:
        """Teach the text's keywords from indexed photos, for good. Returns the keywords."""
        from pixhound.keywords.teaching import feedback

        good, bad = several(good), several(bad)
        return self._teach(
            "feedback", good + bad, lambda tables, found: feedback(tables, text, found[: len(good)], found[len(good) :])
        )

    def tag(self, keyword: str, *images: ImageLike) -> None:
        """Link a keyword, which may be several words, to indexed photos."""
        from pixhound.keywords.teaching import tag

        name = words.keyword(keyword)
        self._teach("tag", _flat(images), lambda tables, records: tag(tables, name, records))

    def untag(self, keyword: str, *images: ImageLike) -> None:
        """Take a keyword off photos, whether it was typed, read from the file or guessed."""
        from pixhound.keywords.teaching import untag

        name = words.keyword(keyword)
        self._teach("untag", _flat(images), lambda tables, records: untag(tables, name, records))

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
            records = [require_record(tables, image, features=True) for image in images]
            return undoable(tables, action, lambda: change(tables, records))

        return self._folder.writable().write(write)

    def undo(self) -> Undone:
        """Take back the last tag, untag, feedback or import. Each call goes one further back."""
        from pixhound.keywords.history import undo

        return self._folder.writable().write(undo)

    @property
    def keywords(self) -> "Keywords":
        from pixhound.keywords.manager import Keywords

        return Keywords(self._folder)

    def describe(self, image: ImageLike) -> Description:
        """Any image's colours, keywords and texture classes. It need not be indexed."""
        from pixhound.describe import describe

        return describe(self._folder, image)

    def photo(self, image: ImageLike) -> Photo:
        """An indexed photo's id, path and size."""
        with self._folder.store.read() as tables:
            record = require_record(tables, image)
        return Photo(
            record.id, as_path(record.file.path), record.content.width, record.content.height, record.file.size
        )

    def duplicates(
        self, *, of: ImageLike = None, threshold: float = DUPLICATE_THRESHOLD, **filters: Unpack[FilterOptions]
    ) -> Groups:
        """Groups of copies, best first; with `of`, one group of its copies. `threshold=1` is identical files."""
        from pixhound.duplicates.finder import find_copies

        if not isinstance(threshold, int | float) or not 0.5 <= threshold <= 1:
            raise UsageError(f"threshold is a number from 0.5 to 1, not {threshold!r}")
        return find_copies(self._folder, of, threshold, read_filters(filters))

    def remove(self, *paths: AnyPath | Hit | Iterable[AnyPath | Hit], erase: bool = False) -> int:
        """Forget photos or folders, until they are indexed by name. No file is touched. Returns how many photos.

        With `erase`, their paths, features and tags are wiped from the store too.
        """
        from pixhound.indexing.upkeep import remove

        named = [getattr(path, "path", path) for path in _flat(paths)]
        with self._folder.changing_photos() as store:
            return store.write(lambda tables: remove(tables, named, erase))

    def relocate(self, old: AnyPath, new: AnyPath) -> int:
        """Follow a folder that has moved, without reading its photos. Returns how many."""
        from pixhound.indexing.upkeep import relocate

        with self._folder.changing_photos() as store:
            return store.write(lambda tables: relocate(tables, old, canonical(new)))

    def info(self) -> Info:
        """The index's settings, folders, skipped files and size."""
        from pixhound.maintenance import info

        return info(self._folder)

    def check(self) -> Checked:
        """Verify the whole index, and rebuild any damaged derived file."""
        from pixhound.maintenance import check

        return check(self._folder)

    def export(self, file: AnyPath) -> int:
        """Write ids, paths and each descriptor's vectors to a NumPy .npz file. Returns how many photos."""
        from pixhound.maintenance import export_vectors

        return export_vectors(self._folder, Path(os.fsdecode(file)).expanduser())

    def token(self) -> str:
        """The secret that `serve` asks of its clients. It is made once, and kept in the index folder."""
        return self._folder.token()

    def serve(
        self,
        host: str = "127.0.0.1",
        port: int = 8765,
        *,
        token: str | None = None,
        no_token: bool = False,
        allow_hosts: Iterable[str] = (),
    ) -> None:
        """Serve the web page and the HTTP API until interrupted. Clients need `token`, by default the index's own."""
        from pixhound.web.server import serve

        serve(self, host, port, token, no_token, several(allow_hosts))
