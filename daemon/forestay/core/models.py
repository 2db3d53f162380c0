"""The base classes and field types of operations' arguments and results."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from types import UnionType
from typing import Annotated, Any, ClassVar, Literal, TypeVar, Union, get_args, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    StringConstraints,
    model_validator,
)
from pydantic.alias_generators import to_camel

from forestay.base.limits import FIELD_BYTES
from forestay.base.text import byte_length, iso_time

T = TypeVar("T")

_YEAR_3000 = 32_503_680_000


def _epoch(value: object) -> object:
    if not isinstance(value, str):
        return value
    moment = datetime.fromisoformat(value)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


Moment = Annotated[
    float, Field(ge=0, lt=_YEAR_3000), BeforeValidator(_epoch), PlainSerializer(iso_time)
]
"""Epoch seconds in Python, ISO 8601 in JSON."""

Omissible = Annotated[T | None, Field(exclude_if=lambda value: value is None)]
"""Left out of the JSON when it is None."""

Text = Annotated[str, StringConstraints(pattern=r"\S")]
"""Text that must not be blank."""

_Shape = Literal["structure", "number", "other"]
_CAMEL_CASE = ConfigDict(alias_generator=to_camel, validate_by_name=True)


class Arguments(BaseModel):
    """An operation's arguments, or an object inside them. Unknown fields are ignored."""

    model_config = ConfigDict(defer_build=True, allow_inf_nan=False)

    long_fields: ClassVar[frozenset[str]] = frozenset()
    """Fields that may pass the limit for text, because the operation bounds them itself."""

    @model_validator(mode="before")
    @classmethod
    def _as_clients_send_it(cls, given: Any) -> Any:
        """Null means "left out", and a list or an object may arrive as JSON text."""
        if not isinstance(given, dict):
            return given
        fields = _shapes_by_key(cls)
        kept = {key: value for key, value in given.items() if key in fields and value is not None}
        for key, value in kept.items():
            if fields[key] == "structure" and isinstance(value, str):
                with suppress(ValueError, RecursionError):
                    kept[key] = json.loads(value)
            if fields[key] == "number" and isinstance(value, bool):
                raise ValueError(f"`{key}` should be a number")
            if key not in cls.long_fields and _holds_long_text(kept[key]):
                raise ValueError(f"`{key}` is over the limit of 64 KiB; shorten or split it")
        return kept


class CamelArguments(Arguments):
    """For the plan tools, whose public names are in camelCase."""

    model_config = _CAMEL_CASE


class Result(BaseModel):
    model_config = ConfigDict(defer_build=True, serialize_by_alias=True)


class CamelResult(Result):
    model_config = _CAMEL_CASE


class Record(CamelResult):
    """Something stored that has an id."""

    id: str


@cache
def _shapes_by_key(model: type[Arguments]) -> dict[str, _Shape]:
    return {
        key: _shape(list(_kinds(field.annotation)))
        for name, field in model.model_fields.items()
        for key in (name, field.alias or name)
    }


def _shape(kinds: list[Any]) -> _Shape:
    if str in kinds or bool in kinds:
        return "other"
    if int in kinds or float in kinds:
        return "number"
    structures = (list, tuple, dict, BaseModel)
    is_structure = any(isinstance(kind, type) and issubclass(kind, structures) for kind in kinds)
    return "structure" if is_structure else "other"


def _kinds(annotation: Any) -> Iterator[Any]:
    origin = get_origin(annotation)
    if origin in (Union, UnionType):
        for member in get_args(annotation):
            yield from _kinds(member)
    elif origin is Annotated:
        yield from _kinds(get_args(annotation)[0])
    else:
        yield origin or annotation


def _holds_long_text(value: object) -> bool:
    if isinstance(value, list):
        return any(isinstance(item, str) and _holds_long_text(item) for item in value)
    return isinstance(value, str) and byte_length(value) > FIELD_BYTES
