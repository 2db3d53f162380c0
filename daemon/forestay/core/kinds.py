"""Declares a kind of stored text: how it is searched, exported, imported and erased."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, create_model

from forestay.core.models import CamelResult
from forestay.core.scope import Scope

M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True)
class Index:
    """Makes a table's rows searchable. It needs `project_id` and an INTEGER PRIMARY KEY.

    Search writes the triggers, and indexes the rows again whenever this declaration changes.
    """

    number: int
    """From 0 to 63, and no other kind's."""
    table: str
    text: str
    """An SQL expression over one row, as are `where` and the values of `fields`."""
    where: str = "1"
    fields: Mapping[str, str] = field(default_factory=dict)
    """The fields of a `SearchItem`. By default `id` is the column `id`, and `at` `created_at`."""


class Records(NamedTuple):
    """Puts the fields of `model` among an export's `records`, which arrive all or nothing."""

    model: type[BaseModel]
    dump: Callable[[Scope], BaseModel]
    load: Callable[[Scope, Any], Mapping[str, int]]
    """Adds what the project lacks, and counts it by a plural noun."""


class Pages(NamedTuple):
    """Puts pages in an export's `history`, for a kind that is too large for one transaction."""

    types: tuple[str, ...]
    """The values that its pages have as `type`."""
    dump: Callable[[Scope], Iterable[Mapping[str, Any]]]
    load: Callable[[Scope, Mapping[str, Any]], tuple[str | None, int]]
    """Adds what the project lacks. Returns the page's session, and the messages added."""


@dataclass(frozen=True)
class StoredKind:
    """A kind of stored text. Declare it in the `kinds` module of its feature."""

    name: str
    tables: tuple[str, ...]
    search: Index | None = None
    export: Records | Pages | None = None
    erase: Callable[[Scope, str], object | None] | None = None
    """Erases the item that has this id and returns it, or returns None if there is none."""
    unquote: Callable[[Scope, object], None] | None = None
    """Drops this kind's quotations of an item that was erased, such as a `Message`."""
    unquote_purged: Callable[[Scope, object], None] | None = None
    """Stands in for `unquote` in a purge, which erases thousands of messages at a time."""


def record_list(
    key: str, item: type[M], dump: Callable[[Scope], list[M]], add: Callable[[Scope, M], bool]
) -> Records:
    """Export one list, oldest first. `add` returns False for an item that it passes over."""
    fields: dict[str, Any] = {key: (list[item], [])}  # type: ignore[valid-type]
    model = create_model(key, __base__=CamelResult, **fields)
    return Records(
        model,
        lambda scope: model(**{key: dump(scope)}),
        lambda scope, records: {key: sum(add(scope, each) for each in getattr(records, key))},
    )
