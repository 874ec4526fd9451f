"""A reply as JSON. The serializer cannot be interrupted and blocks other threads, so long lists go in pieces."""

from computekg.analysis.replies import Shape
from computekg.limits import Limits
from computekg.service.http.work import require_size

_ITEMS_IN_A_PIECE = 25


def to_json(reply: Shape, limits: Limits) -> bytes:
    """The very bytes that the serializer gives in one call, so that a reply has one ETag however it was written."""
    write, names = reply.__pydantic_serializer__.to_json, [name for name, _ in reply]
    body, written = bytearray(), 0
    for place, (name, items) in enumerate(reply):
        if isinstance(items, list) and len(items) > _ITEMS_IN_A_PIECE:
            body += _members(write(reply, include=set(names[written:place])))
            for at in range(0, len(items), _ITEMS_IN_A_PIECE):
                piece = write(reply.model_copy(update={name: items[at : at + _ITEMS_IN_A_PIECE]}), include={name})
                body += b"," + piece[piece.index(b"[") + 1 if at else 1 : -2]
                require_size(len(body), limits)
            body += b"]"
            written = place + 1
    body += _members(write(reply, exclude=set(names[:written]))) + b"}"
    body[:1] = b"{"
    return bytes(body)


def _members(json_object: bytes) -> bytes:
    """Each after a comma."""
    return b"" if json_object == b"{}" else b"," + json_object[1:-1]
