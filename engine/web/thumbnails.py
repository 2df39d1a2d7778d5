"""Thumbnails through the one decoder, with the most recently used kept in memory."""

import os
from collections import OrderedDict

import anyio

from pixhound.common.cores import usable_cores
from pixhound.errors import ImageError
from pixhound.images.sheet import jpeg, thumbnail
from pixhound.results import Photo
from pixhound.sources.access import source_of

CACHE_BYTES = 64 << 20


class Thumbnails:
    """The cache is used from the event loop only, so it needs no lock."""

    def __init__(self, room: int = CACHE_BYTES) -> None:
        self._kept: OrderedDict[str, bytes] = OrderedDict()
        self._room = room
        self._decoders = anyio.CapacityLimiter(usable_cores())  # a page of thumbnails must not starve searches

    @staticmethod
    def version(photo: Photo, side: int) -> str:
        try:
            status = source_of(key := os.fsencode(photo.key)).stat(key)
        except OSError as error:
            raise ImageError(f"the photo is out of reach: {error.strerror}") from None
        return f'"{photo.id}-{side}-{status.st_size}-{status.st_ctime_ns}"'

    async def get(self, photo: Photo, side: int, version: str) -> bytes:
        if version not in self._kept:
            data = await anyio.to_thread.run_sync(lambda: jpeg(thumbnail(photo.key, side)), limiter=self._decoders)
            self._room -= len(data) - len(self._kept.get(version, b""))
            self._kept[version] = data
        self._kept.move_to_end(version)
        data = self._kept[version]
        while self._room < 0:
            self._room += len(self._kept.popitem(last=False)[1])
        return data
