"""A transaction's whole view of the store, which adds the keywords and their links to the tables of photos."""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pixhound.store.photos import PhotoTables
from pixhound.store.records import Link
from pixhound.store.transaction import ID

_LINK = struct.Struct(">IdB")
LINK_ROWS = np.dtype([("id", ">u4"), ("weight", ">f8"), ("flags", "u1")])


class Tables(PhotoTables):
    # While these are not None, they gather each link and each keyword's colours as they were before a change.
    replaced_links: dict[tuple[str, int], Link | None] | None = None
    replaced_colours: dict[str, list[str] | None] | None = None

    def keywords(self) -> dict[str, list[str]]:
        """Every keyword, with the colours that the table links to it."""
        return {key.decode(): value.decode().split() for key, value in self._cursor("keywords")}

    def set_keyword(self, keyword: str, colours: list[str] | None) -> None:
        if self.replaced_colours is not None:
            self.replaced_colours.setdefault(keyword, self.colours_of(keyword))
        if colours is None:
            self._txn.delete(keyword.encode(), db=self._db["keywords"])
        else:
            self._txn.put(keyword.encode(), " ".join(colours).encode(), db=self._db["keywords"])

    def add_keyword(self, keyword: str) -> None:
        if self.colours_of(keyword) is None:
            self.set_keyword(keyword, [])

    def colours_of(self, keyword: str) -> list[str] | None:
        value = self._txn.get(keyword.encode(), db=self._db["keywords"])
        return None if value is None else value.decode().split()

    def forget_if_unused(self, keyword: str) -> None:
        if not (self.colours_of(keyword) or self.has_links(keyword)):
            self.set_keyword(keyword, None)

    def has_links(self, keyword: str) -> bool:
        return self._txn.get(keyword.encode(), db=self._db["links"]) is not None

    def linked_keywords(self) -> frozenset[str]:
        return frozenset(key.decode() for key in self._cursor("links").iternext_nodup())

    def keywords_in_use(self) -> dict[str, list[str]]:
        """Those that have colours or links. A tag that has been taken off its last photo has neither."""
        linked = self.linked_keywords()
        return {keyword: colours for keyword, colours in self.keywords().items() if colours or keyword in linked}

    def links(self, keyword: str) -> NDArray[Any]:
        """A keyword's links as LINK_ROWS, by id."""
        return self._fixed_values("links", keyword.encode(), _LINK.size).view(LINK_ROWS).ravel()

    def link(self, keyword: str, id: int) -> Link | None:
        if (value := self._value_starting("links", keyword.encode(), ID.pack(id), _LINK.size)) is None:
            return None
        return Link.from_flags(*_LINK.unpack(value)[1:])

    def links_of(self, id: int) -> dict[str, Link]:
        cursor = self._cursor("photo_keywords")
        keywords = [value.decode() for value in cursor.iternext_dup()] if cursor.set_key(ID.pack(id)) else []
        return {keyword: link for keyword in keywords if (link := self.link(keyword, id))}

    def linked_ids(self) -> frozenset[int]:
        return frozenset(map(int.from_bytes, self._cursor("photo_keywords").iternext_nodup()))

    def set_link(self, keyword: str, id: int, link: Link | None) -> None:
        name = keyword.encode()
        if (old := self.link(keyword, id)) == link:
            return
        if self.replaced_links is not None:
            self.replaced_links.setdefault((keyword, id), old)
        if old:
            self._txn.delete(name, _LINK.pack(id, old.weight, old.flags), db=self._db["links"])
        if link is None:
            self._txn.delete(ID.pack(id), name, db=self._db["photo_keywords"])
        else:
            self.add_keyword(keyword)
            self._txn.put(name, _LINK.pack(id, link.weight, link.flags), db=self._db["links"])
            self._txn.put(ID.pack(id), name, db=self._db["photo_keywords"])

    def put_links_away(self, id: int) -> None:
        """Keep a removed photo's links where no list, count, suggestion or export sees them."""
        links = self.links_of(id)
        for keyword in links:
            self.set_link(keyword, id, None)
            self.forget_if_unused(keyword)
        self.set_entry("removed_links", id, {name: [link.weight, link.flags] for name, link in links.items()} or None)

    def bring_links_back(self, id: int) -> None:
        for keyword, link in (self.entry("removed_links", id) or {}).items():
            self.set_link(keyword, id, Link.from_flags(*link))
        self.set_entry("removed_links", id, None)
