"""Every operation, resource and job, gathered from the features' `operations` modules."""

from functools import cache
from importlib import import_module
from typing import TypeVar

from forestay.core.operation import Job, Operation, Resource
from forestay.features import declarations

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
    modules = [*declarations.modules("operations"), import_module("forestay.server.status")]
    return [each for module in modules for each in vars(module).values() if isinstance(each, kind)]
