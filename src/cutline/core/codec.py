"""Records to strict JSON and back, driven by their fields and annotations.

A field's metadata may say `saved=False`, `omit_none=True`, or `inline=True` for a mapping whose items stand
beside the record's own keys.
"""

import json
import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import MISSING, Field, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from cutline.core.errors import InputError
from cutline.core.parsing import quoted


def encode(value: Any) -> Any:
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, tuple):
        return [encode(item) for item in value]
    if isinstance(value, Mapping):
        return {key: encode(item) for key, item in value.items()}
    found = {}
    for field, _ in _fields(type(value)):
        item = getattr(value, field.name)
        if field.metadata.get("inline"):
            found.update(encode(item))
        elif item is not None or not field.metadata.get("omit_none"):
            found[field.name] = encode(item)
    return found


def dumps(record: Any) -> str:
    return json.dumps(encode(record), allow_nan=False) + "\n"


def decode(kind: Any, value: Any, where: str) -> Any:
    origin, inner = get_origin(kind), get_args(kind)
    if origin in (UnionType, Union):  # a Literal makes the second
        return decode(next((option for option in inner if _fits(option, value)), inner[0]), value, where)
    if not _fits(kind, value):
        raise InputError(f"{where} holds {quoted(value, 30)}, which does not belong there.")
    if origin is tuple:
        kinds = inner[:1] * len(value) if inner[-1] is Ellipsis else inner
        if len(kinds) != len(value):
            raise InputError(f"{where} should hold {len(kinds)} values.")
        return tuple(decode(each, item, where) for each, item in zip(kinds, value, strict=True))
    if origin is Mapping:
        return {key: decode(inner[1], item, quoted(key)) for key, item in value.items()}
    if not is_dataclass(kind):
        return value
    known, found = _fields(kind), {}
    for field, hint in known:
        if field.metadata.get("inline"):
            names = {other.name for other, _ in known}
            found[field.name] = decode(hint, {k: v for k, v in value.items() if k not in names}, where)
        elif field.name in value:
            found[field.name] = decode(hint, value[field.name], quoted(field.name))
        elif field.default is MISSING and field.default_factory is MISSING:
            raise InputError(f"{where} lacks {quoted(field.name)}.")
    return kind(**found)  # type: ignore[operator]


def _fits(kind: Any, value: Any) -> bool:
    if kind is float:
        return type(value) in (int, float) and abs(value) <= sys.float_info.max
    if get_origin(kind) is Literal:
        return value in get_args(kind)
    if is_dataclass(kind) and type(value) is dict:  # records that share a place are told apart by their kind
        return all(_fits(hint, value.get("kind")) for field, hint in _fields(kind) if _is_tag(field, hint))
    plain = kind if kind in (int, str, bool, NoneType) else list if get_origin(kind) is tuple else dict
    return type(value) is plain


def _is_tag(field: Field[Any], hint: Any) -> bool:
    return field.name == "kind" and get_origin(hint) is Literal


def _saved_fields(kind: Any) -> list[tuple[Field[Any], Any]]:
    hints = get_type_hints(kind)
    return [(field, hints[field.name]) for field in fields(kind) if field.metadata.get("saved", True)]


_fields: Callable[[Any], list[tuple[Field[Any], Any]]] = cache(_saved_fields)
