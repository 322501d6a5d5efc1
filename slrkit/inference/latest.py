"""A queue that holds only the newest item."""

import threading
from collections.abc import Iterator
from typing import Generic, TypeVar

_Item = TypeVar("_Item")


class Latest(Generic[_Item]):
    """Passes items to another thread, where a slow reader misses some instead of lagging."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: tuple[_Item, int] | None = None
        self._closed = False
        self._error: BaseException | None = None

    def put(self, item: _Item) -> bool:
        """Replace the item that is waiting, and return whether anybody is still reading."""
        with self._changed:
            if not self._closed:
                self._waiting = item, self._waiting[1] + 1 if self._waiting else 0
                self._changed.notify()
            return not self._closed

    def close(self, error: BaseException | None = None) -> None:
        """End the reading after the item that is waiting, by raising `error` if there is one."""
        with self._changed:
            self._closed, self._error = True, self._error or error
            self._changed.notify()

    def __iter__(self) -> Iterator[tuple[_Item, int]]:
        """Yield each item that is reached in time, with the number missed just before it."""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closed)
                taken, self._waiting = self._waiting, None
            if taken is None:
                break
            yield taken
        if self._error:
            raise self._error
