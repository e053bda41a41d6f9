"""A least-recently-used cache whose entries have weights."""

import os
import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Cache(Generic[Value]):
    """Safe from any thread. A forked child starts empty: SQLite connections must not be shared."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self.clear()
        os.register_at_fork(after_in_child=self.clear)

    def clear(self) -> None:
        self._lock = threading.Lock()
        self._entries: OrderedDict[Hashable, tuple[Value, int]] = OrderedDict()
        self._weight = 0

    def get(self, key: Hashable) -> Value | None:
        # Each step is atomic, so only writers need the lock.
        try:
            self._entries.move_to_end(key)
            return self._entries[key][0]
        except KeyError:
            return None

    def put(self, key: Hashable, value: Value, weight: int = 1) -> Value:
        with self._lock:
            _, old_weight = self._entries.pop(key, (None, 0))
            self._entries[key] = value, weight
            self._weight += weight - old_weight
            while self._weight > self._capacity and len(self._entries) > 1:
                self._weight -= self._entries.popitem(last=False)[1][1]
        return value
