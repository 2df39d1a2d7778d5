"""Keeps the memory of pictures being decoded at once within a budget."""

import contextlib
import threading
from collections.abc import Iterator

_SMALL = 16 << 20


class Budget:
    """A reservation waits until it fits. One larger than the whole budget runs alone."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._held: dict[int, int] = {}
        self._changed = threading.Condition()
        self.waiting: set[int] = set()  # thread identities

    def reserve(self, size: int) -> contextlib.AbstractContextManager[None]:
        return self._reserve(size) if size > _SMALL else contextlib.nullcontext()

    @contextlib.contextmanager
    def _reserve(self, size: int) -> Iterator[None]:
        thread = threading.get_ident()
        with self._changed:
            self.waiting.add(thread)
            self._changed.wait_for(lambda: not self._held or sum(self._held.values()) + size <= self._size)
            self.waiting.remove(thread)
            self._held[thread] = size
        try:
            yield
        finally:
            self.release(thread)

    def release(self, thread: int) -> None:
        """Also called for a thread that hangs in a decoder, so that the others can go on."""
        with self._changed:
            self._held.pop(thread, None)
            self._changed.notify_all()


MEMORY = Budget(1 << 30)
