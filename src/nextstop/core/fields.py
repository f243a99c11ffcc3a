"""The fields of a record, from which its columns in the store and in frames are derived."""

import dataclasses
from functools import cache
from types import NoneType, UnionType
from typing import Any, NamedTuple, Union, get_args, get_origin, get_type_hints

DERIVED = {"derived": True}  # the metadata of a field that a record computes itself
OMITTED = {"exclude_if": lambda value: value is None}  # of one that JSON leaves out while None


class Field(NamedTuple):
    name: str
    type: Any  # without `| None`
    is_optional: bool


@cache
def fields_of(record: type, derived: bool = False) -> tuple[Field, ...]:
    """A dataclass's fields, with its id first. `derived` adds those that it computes itself."""
    hints, found = get_type_hints(record), []
    for field in dataclasses.fields(record):
        if field.metadata == DERIVED and not derived:
            continue
        hint = hints[field.name]
        options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
        (kind,) = set(options) - {NoneType}
        found.append(Field(field.name, kind, NoneType in options))
    return tuple(sorted(found, key=lambda field: field.name not in ("id", "place_id")))


@cache
def names_of(record: type) -> tuple[str, ...]:
    return tuple(field.name for field in fields_of(record))


def values_of(item: object, record: type | None = None) -> dict[str, Any]:
    """An item's fields by name, or just those that it inherits from `record`."""
    return {name: getattr(item, name) for name in names_of(record or type(item))}
