"""Opening a collection, and the calls that ask it something."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from pixhound.api.signatures import takes
from pixhound.common.cores import usable_cores
from pixhound.errors import UsageError
from pixhound.folder.handle import IndexFolder, default_folder
from pixhound.query.parameters import refuse_unknown, several
from pixhound.query.requests import DuplicatesRequest, ImageLike, SearchRequest
from pixhound.results import Description, Groups, Hit, Hits, Info, Photo
from pixhound.search.engine import Search, fetch_together
from pixhound.search.examples import require_record
from pixhound.sources.keys import AnyPath, canonical, local_path


class Reader:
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
        """Open an index folder. If there is no index yet, the first write makes it with these settings.

        Args:
            path: The folder; by default $PIXHOUND_INDEX, else one in the user's data folder.
            readonly: Refuse every change.
            preset: "default", or "paper" for the two papers' own methods.
            classes: How many texture classes there are.
            sample_photos: On how many photos they are trained.
            sample_windows: How many windows of each photo are used for that.
            seed: The seed of that training.

        Raises:
            UsageError: A setting is out of range, or differs from the existing index's.
            StoreError: The folder holds something else, or an index that is damaged or of a later format.
        """
        changes = {"classes": classes, "sample_photos": sample_photos, "sample_windows": sample_windows, "seed": seed}
        if (folder := local_path(canonical(default_folder() if path is None else path))) is None:
            raise UsageError(f"an index must be on a local disk, not at {path!r}")
        self.path, self.readonly = folder, readonly
        self._folder = IndexFolder(folder, readonly, preset, {k: v for k, v in changes.items() if v is not None})

    def close(self) -> None:
        """Let go of the index's files. A later call opens them again."""
        self._folder.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        if not self._folder.exists():
            return 0
        with self._folder.store.read() as tables:
            return tables.size("files")

    def __iter__(self) -> Iterator[Hit]:
        """Every photo, in the order of their ids."""
        return iter(self.search(limit=0) if self._folder.exists() else ())

    def __repr__(self) -> str:
        return f"Collection({os.fspath(self.path)!r})"

    @takes(SearchRequest)
    def search(self, request: SearchRequest) -> Hits:
        """Find the photos that best fit text, an example, marks and filters together. With none, list all photos.

        Args:
            {parameters}

        Returns:
            The hits, best first, with notes on anything that was not used as written.

        Raises:
            UsageError: A parameter is wrong, or nothing in the text is known.
            ImageError: An example cannot be read.
            NotIndexedError: An id names no photo.
        """
        with self._folder.snapshots.current() as (snapshot, tables):
            search = Search(request, snapshot, tables)
        return search.prepare().hits()

    def search_many(self, queries: Iterable[str | Mapping[str, Any]], **shared: Any) -> list[Hits]:
        """Run many searches on one state of the index, using all cores.

        Args:
            queries: Each is a text, or a dict of `search`'s parameters.
            **shared: Parameters for all of them.

        Returns:
            The hits of each, in order.

        Raises:
            PixhoundError: As `search` does, for the first query that fails.
        """
        from concurrent.futures import ThreadPoolExecutor

        given = [
            shared | (dict(query) if isinstance(query, Mapping) else {"text": query}) for query in several(queries)
        ]
        refuse_unknown(SearchRequest, {name for parameters in given for name in parameters})
        requests = [SearchRequest(**parameters) for parameters in given]
        with self._folder.snapshots.current() as (snapshot, tables):
            searches = [Search(request, snapshot, tables) for request in requests]
        with ThreadPoolExecutor(usable_cores()) as pool:
            list(pool.map(Search.prepare, [search for search in searches if search.decodes]))
            # Threads gain only if FAISS, which runs outside Python's lock, has most of the work.
            each: Any = pool.map if any(search.is_large for search in searches) else map
            list(each(Search.prepare, [search for search in searches if not search.decodes]))
            fetch_together(searches)
            return list(each(Search.hits, searches))

    @takes(DuplicatesRequest)
    def duplicates(self, request: DuplicatesRequest) -> Groups:
        """Group the versions of each picture, and say which files are spare. Nothing is deleted.

        Args:
            {parameters}

        Returns:
            The groups, each with its original first, and notes on the files that could not be compared.

        Raises:
            UsageError: A parameter is wrong.
            ImageError: The image given as `of` cannot be read.
        """
        from pixhound.duplicates.finder import find_copies

        return find_copies(self._folder, request)

    def describe(self, image: ImageLike) -> Description:
        """Say what an image holds.

        Args:
            image: Any image. It need not be indexed.

        Returns:
            Its size, date, colours by region, keywords, rejections and texture classes.

        Raises:
            ImageError: It cannot be read.
        """
        from pixhound.reports.describe import describe

        return describe(self._folder, image)

    def photo(self, image: ImageLike) -> Photo:
        """Look up an indexed photo.

        Args:
            image: Its path, its id or a hit.

        Returns:
            Its id, path, size and key.

        Raises:
            NotIndexedError: It is not in the collection.
        """
        with self._folder.store.read() as tables:
            id, file, content, _ = require_record(tables, image)
        return Photo(id, local_path(file.path), content.width, content.height, file.size, os.fsdecode(file.path))

    def info(self) -> Info:
        """Say what the index holds.

        Returns:
            Its size, settings, descriptors, fields, folders, skipped files and waiting tags.
        """
        from pixhound.reports.info import info

        return info(self._folder)

    def export(self, file: AnyPath) -> int:
        """Write ids, paths and each descriptor's vectors for NumPy.

        Args:
            file: A .npz file.

        Returns:
            How many photos were written.

        Raises:
            PixhoundError: The extension is another, or the file cannot be written. An earlier file stays whole.
        """
        from pixhound.reports.export import export_vectors

        return export_vectors(self._folder, Path(os.fsdecode(file)).expanduser())

    def token(self) -> str:
        """The secret that `serve` asks of its clients.

        Returns:
            A token that is made once, and kept in the index folder.

        Raises:
            StoreError: It does not exist yet, and the folder cannot be written.
        """
        from pixhound.folder.token import token_in

        self._folder.require()
        return token_in(self.path)
