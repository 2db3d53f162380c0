"""Every operation, resource and job, gathered from the features' `operations` modules."""

import importlib
import pkgutil
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from types import ModuleType
from typing import TypeVar

from forestay import features
from forestay.core.operation import Job, Operation, Resource

T = TypeVar("T")

CORE_TOOLS = (
    "get_current_focus",
    "update_progress",
    "log_decision",
    "add_rule",
    "check_alignment",
    "create_handoff",
    "context_checkpoint",
    "context_search",
)


@cache
def operations() -> dict[str, Operation]:
    return {operation.name: operation for operation in _declared(Operation)}


@cache
def tools() -> dict[str, Operation]:
    """Return the operations that agents are offered, with the everyday tools first."""
    offered = {name: found for name, found in operations().items() if found.tool}
    return {name: offered[name] for name in CORE_TOOLS if name in offered} | offered


@cache
def resources() -> dict[str, Resource]:
    return {resource.uri: resource for resource in _declared(Resource)}


@cache
def jobs() -> dict[str, Job]:
    return {job.name: job for job in _declared(Job)}


def _declared(kind: type[T]) -> list[T]:
    return [
        value for module in _modules() for value in vars(module).values() if isinstance(value, kind)
    ]


def _modules() -> Iterator[ModuleType]:
    for feature in pkgutil.iter_modules(features.__path__, f"{features.__name__}."):
        if not find_spec(name := f"{feature.name}.operations"):
            continue
        yield (module := importlib.import_module(name))
        for part in pkgutil.iter_modules(getattr(module, "__path__", []), f"{name}."):
            yield importlib.import_module(part.name)
    yield importlib.import_module("forestay.server.status")
