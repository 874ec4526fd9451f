"""Finished replies of one snapshot, least recently used first out."""

from collections import OrderedDict
from typing import NamedTuple

from starlette.routing import BaseRoute

Header = tuple[bytes, bytes]
RequestKey = tuple[bytes, ...]

# What an entry costs beyond the bytes of its key and body.
_ENTRY_OVERHEAD = 1500


class CachedResponse(NamedTuple):
    status: int
    headers: list[Header]
    body: bytes
    etag: bytes | None
    route: BaseRoute | None


class ReplyCache:
    def __init__(self, capacity: float) -> None:
        self.size = 0
        self.hits = 0
        self.misses = 0
        self._capacity = capacity
        self._snapshot = ""
        self._replies: OrderedDict[RequestKey, CachedResponse] = OrderedDict()

    def get(self, snapshot: str, key: RequestKey) -> CachedResponse | None:
        """Requests start on the newest snapshot, so a new id means that all entries are out of date."""
        if snapshot != self._snapshot:
            self._snapshot, self.size = snapshot, 0
            self._replies.clear()
        reply = self._replies.get(key)
        if reply is None:
            self.misses += 1
        else:
            self.hits += 1
            self._replies.move_to_end(key)
        return reply

    def put(self, snapshot: str, key: RequestKey, reply: CachedResponse) -> None:
        cost = _cost(key, reply)
        if snapshot != self._snapshot or cost > self._capacity / 4 or key in self._replies:
            return
        self._replies[key] = reply
        self.size += cost
        while self.size > self._capacity:
            self.size -= _cost(*self._replies.popitem(last=False))


def _cost(key: RequestKey, reply: CachedResponse) -> int:
    return sum(map(len, key)) + len(reply.body) + _ENTRY_OVERHEAD
