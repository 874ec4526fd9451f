"""Dataclasses as JSON, the same on the command line and over HTTP."""

import dataclasses
import json
from datetime import date


def json_text(value: object) -> str:
    return json.dumps(value, default=_plain, ensure_ascii=False, indent=2)


def _plain(item: object) -> object:
    if dataclasses.is_dataclass(item) and not isinstance(item, type):
        return {field.name: getattr(item, field.name) for field in dataclasses.fields(item)}
    return item.isoformat() if isinstance(item, date) else str(item)
