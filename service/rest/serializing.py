"""A reply as JSON. The serializer cannot be interrupted and blocks other threads, so long lists go in pieces."""

from computekg.analysis.replies import Shape
from computekg.limits import Limits
from computekg.service.http.work import require_size

_ITEMS_IN_A_PIECE = 25


def to_json(reply: Shape, limits: Limits) -> bytes:
    """Long lists come after the other fields."""
    write = reply.__pydantic_serializer__.to_json
    lists = {name: value for name, value in reply if isinstance(value, list) and len(value) > _ITEMS_IN_A_PIECE}
    body = bytearray(write(reply, exclude=set(lists))[:-1])
    for name, items in lists.items():
        for at in range(0, len(items), _ITEMS_IN_A_PIECE):
            piece = write(reply.model_copy(update={name: items[at : at + _ITEMS_IN_A_PIECE]}), include={name})
            body += b"," + piece[piece.index(b"[") + 1 if at else 1 : -2]
            require_size(len(body), limits)
        body += b"]"
    body += b"}"
    return bytes(body)
