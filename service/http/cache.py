"""Finished replies by snapshot and request, least recently used first out."""

from typing import NamedTuple

from cachetools import LRUCache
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
        self.hits = self.misses = 0
        self._replies = LRUCache[tuple[str, RequestKey], tuple[CachedResponse, int]](capacity, lambda kept: kept[1])

    @property
    def size(self) -> float:
        return self._replies.currsize

    def get(self, snapshot: str, key: RequestKey) -> CachedResponse | None:
        if kept := self._replies.get((snapshot, key)):
            self.hits += 1
            return kept[0]
        self.misses += 1
        return None

    def put(self, snapshot: str, key: RequestKey, reply: CachedResponse) -> None:
        if (cost := sum(map(len, key)) + len(reply.body) + _ENTRY_OVERHEAD) <= self._replies.maxsize / 4:
            self._replies[snapshot, key] = reply, cost
