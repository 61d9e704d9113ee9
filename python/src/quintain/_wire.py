"""Turns Python values into JSON's."""

import dataclasses
import enum
import json
import math
from collections.abc import Mapping
from typing import Any


def encode(value: Any) -> Any:
    """What JSON has no form for becomes its text, so that a secret inside can still be found."""
    if isinstance(value, enum.Enum):
        return encode(value.value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="replace")
    if isinstance(value, Mapping):
        return {str(key): encode(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [encode(item) for item in value]
    if not isinstance(value, type):
        if dataclasses.is_dataclass(value):
            return {field.name: encode(getattr(value, field.name)) for field in dataclasses.fields(value)}
        if callable(getattr(value, "model_dump", None)):
            return encode(value.model_dump())
    return str(value)


def as_text(value: Any) -> str:
    plain = encode(value)
    return plain if isinstance(plain, str) else "" if plain is None else json.dumps(plain, ensure_ascii=False)


def known(cls: Any, data: Mapping[str, Any]) -> dict[str, Any]:
    """The items of data that are fields of the dataclass, and are not null."""
    return {f.name: data[f.name] for f in dataclasses.fields(cls) if data.get(f.name) is not None}
