"""Finds what the features declare, such as their operations and stored kinds."""

import importlib
import pkgutil
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from types import ModuleType

from forestay import features
from forestay.core.kinds import StoredKind


def modules(name: str) -> Iterator[ModuleType]:
    """Import each feature's module of this name, and its parts if it is a package."""
    for feature in pkgutil.iter_modules(features.__path__, f"{features.__name__}."):
        if feature.ispkg and find_spec(path := f"{feature.name}.{name}"):
            yield (module := importlib.import_module(path))
            for part in pkgutil.iter_modules(getattr(module, "__path__", []), f"{path}."):
                yield importlib.import_module(part.name)


@cache
def stored_kinds() -> list[StoredKind]:
    """List every stored kind. Messages come first, since others refer to their sessions."""
    values = (value for module in modules("kinds") for value in vars(module).values())
    kinds = {value.name: value for value in values if isinstance(value, StoredKind)}
    return sorted(kinds.values(), key=lambda kind: "sessions" not in kind.tables)
