"""The public API. The command line and the HTTP server are thin layers over it."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from pixhound.cores import usable_cores
from pixhound.errors import UsageError
from pixhound.folder import IndexFolder, default_folder
from pixhound.paths import AnyPath, as_path, canonical
from pixhound.query import words
from pixhound.query.filters import FilterOptions, read_filters, several
from pixhound.results import Checked, Description, Duplicate, Hit, Hits, Info, Photo, Report
from pixhound.search.engine import Search, fetch_together
from pixhound.search.examples import Example, ImageLike, require_record
from pixhound.search.request import read_request
from pixhound.settings import DUPLICATE_THRESHOLD
from pixhound.store.layout import Tables

if TYPE_CHECKING:
    from pixhound.keywords.manager import Keywords

__all__ = ["Collection", "Hit", "Hits"]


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
        from pixhound.keywords.links import feedback

        good, bad = several(good), several(bad)

        def teach(tables: Tables) -> list[str]:
            marks = [[require_record(tables, image, features=True) for image in images] for images in (good, bad)]
            return feedback(tables, text, marks[0], marks[1])

        return self._folder.writable().write(teach)

    def tag(self, keyword: str, *images: ImageLike) -> None:
        """Link a keyword, which may be several words, to indexed photos."""
        from pixhound.keywords.links import tag

        name, photos = words.keyword(keyword), _flat(images)
        self._folder.writable().write(lambda tables: tag(tables, name, [require_record(tables, p).id for p in photos]))

    def untag(self, keyword: str, *images: ImageLike) -> None:
        """Delete a keyword's links to photos, whatever made them. Indexing does not renew them."""
        from pixhound.keywords.links import untag

        name, photos = words.keyword(keyword), _flat(images)
        self._folder.writable().write(
            lambda tables: untag(tables, name, [require_record(tables, p).id for p in photos])
        )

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
    ) -> list[list[Duplicate]]:
        """Groups of copies, best first; with `of`, one group of its copies. `threshold=1` is identical files."""
        from pixhound.duplicates.groups import all_groups
        from pixhound.duplicates.of_one import copies_of
        from pixhound.search.selection import select

        if not isinstance(threshold, int | float) or not 0.5 <= threshold <= 1:
            raise UsageError(f"threshold is a number from 0.5 to 1, not {threshold!r}")
        with self._folder.snapshots.current() as (snapshot, tables):
            selections = select(snapshot, tables, read_filters(filters))
            example = None if of is None else Example(tables, of)
        if example is None:
            return all_groups(self._folder.store, snapshot.schema, selections, threshold)
        group = copies_of(self._folder.store, snapshot.schema, selections, example, threshold)
        return [group] if group else []

    def remove(self, *paths: AnyPath | Hit | Iterable[AnyPath | Hit]) -> int:
        """Forget photos or folders, until they are indexed by name. No file is touched. Returns how many photos."""
        from pixhound.indexing.upkeep import remove

        named = [getattr(path, "path", path) for path in _flat(paths)]
        with self._folder.changing_photos() as store:
            return store.write(lambda tables: remove(tables, named))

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

    def serve(
        self, host: str = "127.0.0.1", port: int = 8765, *, token: str | None = None, allow_hosts: Iterable[str] = ()
    ) -> None:
        """Serve the web page and the HTTP API until interrupted."""
        from pixhound.web.server import serve

        serve(self, host, port, token, several(allow_hosts))
