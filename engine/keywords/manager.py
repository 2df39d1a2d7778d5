"""`Collection.keywords`."""

import builtins
import os
from pathlib import Path
from typing import TYPE_CHECKING

from pixhound.colour.palette import PALETTES
from pixhound.colour.table import starting_table
from pixhound.errors import UsageError
from pixhound.folder.handle import IndexFolder
from pixhound.keywords import table
from pixhound.keywords.history import undoable
from pixhound.query import words
from pixhound.results import Keyword
from pixhound.schema.schema import new_schema
from pixhound.search.lexicon import entries_for, vocabulary_of
from pixhound.search.links import find_links
from pixhound.sources.keys import AnyPath, canonical
from pixhound.store.tables import Tables

if TYPE_CHECKING:
    from pixhound.keywords.exchange import Imported


class Keywords:
    """The colour table, and backups of all keyword work."""

    def __init__(self, folder: IndexFolder) -> None:
        self._folder = folder

    def list(self) -> list[Keyword]:
        """The index's own keywords, and the concrete words that are built in. A search understands many more.

        Returns:
            In alphabetical order, each with its linked colours and how many photos have it.
        """
        if self._folder.exists():
            with self._folder.snapshots.current() as (snapshot, tables):
                schema, stored = snapshot.schema, tables.keywords_in_use()
                counts = {
                    keyword: sum(len(links.best_first) for links in find_links(snapshot, tables, (keyword,)).values())
                    for keyword in stored
                }
        else:
            schema, counts = new_schema(self._folder.settings), {}
            stored = starting_table(schema.settings.palette)
        vocabulary = vocabulary_of(schema)
        return [
            Keyword(keyword, stored.get(keyword, []), counts.get(keyword, 0), bool(entries_for(vocabulary, keyword)))
            for keyword in sorted({*stored, *(vocabulary.concrete if vocabulary else ())})
        ]

    __call__ = list

    def add(self, colour: str, *keywords: str) -> None:
        """Link keywords to a colour: a photo in which it dominates a region then matches them.

        Args:
            colour: A name in the index's palette.
            *keywords: New or known ones.

        Raises:
            UsageError: The colour is unknown, or a keyword is empty or too long.
        """
        name = table.colour_name(colour, PALETTES[self._folder.settings.palette])
        pairs = [(words.keyword(keyword), name) for keyword in keywords]
        self._folder.writable(create=True).write(lambda tables: table.link_colours(tables, pairs))

    def delete(self, *keywords: str) -> None:
        """Take keywords out of the colour table. Photos keep their tags; `untag` removes those.

        Args:
            *keywords: As they are listed, or their plurals.

        Raises:
            UsageError: One is not in the table. Nothing is deleted then.
        """

        def delete(tables: Tables) -> None:
            for keyword in keywords:
                name, stored = words.keyword(keyword), tables.keywords()
                coloured = [other for other in stored if stored[other] and words.key(other) == words.key(name)]
                if not (spellings := [name] if name in stored else coloured):
                    raise UsageError(f"{keyword!r} is not in the colour table")
                for name in spellings:
                    table.delete_keyword(tables, name)

        self._folder.writable(create=True).write(delete)

    def learn(self) -> dict[str, builtins.list[str]]:
        """Link each tag to the colours that dominate its photos far more often than others.

        Returns:
            The colours that were added, by keyword.
        """
        store = self._folder.writable()
        with self._folder.snapshots.current() as (snapshot, tables):
            pairs = table.learn_colours(snapshot, tables)
        store.write(lambda tables: table.link_colours(tables, pairs))
        return {keyword: [colour for other, colour in pairs if other == keyword] for keyword, _ in pairs}

    def export(self, file: AnyPath) -> int:
        """Write all tags, feedback and the colour table to a file that `import_` reads.

        Args:
            file: Its extension chooses CSV, TSV or JSON.

        Returns:
            How many rows were written.

        Raises:
            PixhoundError: The extension is another, or the file cannot be written. An earlier file stays whole.
        """
        from pixhound.keywords.exchange import export_rows
        from pixhound.keywords.rows import write_rows

        path = Path(os.fsdecode(file)).expanduser()
        if path.suffix.lower() not in (".csv", ".tsv", ".json", ".txt", ""):
            raise UsageError(
                "keywords are exported as .csv, .tsv or .json; `pixhound export FILE.npz` writes the vectors"
            )
        with self._folder.store.read() as tables:
            rows = export_rows(tables)
        write_rows(path, rows)
        return len(rows)

    def import_(self, file: AnyPath, *, skip_unmatched: bool = False) -> "Imported":
        """Read an export, or any table with path and keyword columns. `undo` takes it back.

        Args:
            file: CSV, TSV or JSON.
            skip_unmatched: Pass over rows whose photo is not indexed.

        Returns:
            How many links and colours were imported, and the rows that were skipped.

        Raises:
            PixhoundError: Some rows are at fault, and it names them. Nothing is imported then.
        """
        from pixhound.keywords.exchange import import_rows
        from pixhound.keywords.rows import read_rows

        path = canonical(file)
        rows = read_rows(Path(os.fsdecode(path)))
        return self._folder.writable().write(
            lambda tables: undoable(
                tables, "import", lambda: import_rows(tables, rows, os.path.dirname(path), skip_unmatched)
            )
        )
