"""Declares operations, resources and jobs. MCP, the API, the CLI and the docs follow from them."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any, cast, get_type_hints

from forestay.base.settings import Settings
from forestay.core.models import Arguments, Result
from forestay.core.runtime import Call, Runtime
from forestay.core.scope import Scope


class Effect(Enum):
    READ = "read"
    WRITE = "write"
    DESTRUCTIVE = "destructive"


@dataclass(frozen=True)
class Operation:
    name: str
    description: str
    effect: Effect
    tool: bool
    needs_project: bool
    arguments: type[Arguments]
    result: type[Result]
    function: Callable[..., Any]

    @cached_property
    def _opens_own_transactions(self) -> bool:
        return inspect.iscoroutinefunction(self.function)

    async def run(self, call: Call, arguments: Arguments) -> Result:
        if self._opens_own_transactions:
            return cast(Result, await self.function(call, arguments))
        transaction = call.read if self.effect is Effect.READ else call.write
        return cast(Result, await transaction(lambda scope: self.function(scope, arguments)))


def operation(
    effect: Effect, *, tool: bool = True, needs_project: bool = True
) -> Callable[[Callable[..., Any]], Operation]:
    """Declare an operation. Its name, description and models are read off the function.

    `def name(scope: Scope, args: A) -> R` runs whole in one transaction.
    `async def name(call: Call, args: A) -> R` opens its own, and may wait between them.
    With `tool=False` it is served at `/api/` but not offered to agents.
    """

    def declare(function: Callable[..., Any]) -> Operation:
        _, arguments, result = get_type_hints(function).values()
        name = function.__name__
        return Operation(
            name, _summary(function), effect, tool, needs_project, arguments, result, function
        )

    return declare


@dataclass(frozen=True)
class Resource:
    uri: str
    description: str
    read: Callable[[Scope], object]


def resource(uri: str) -> Callable[[Callable[[Scope], object]], Resource]:
    """Declare an MCP resource. The function gives JSON values or `Result` models."""
    return lambda read: Resource(uri, _summary(read), read)


JobFunction = Callable[[Runtime], Awaitable[None]]


@dataclass(frozen=True)
class Job:
    name: str
    every: Callable[[Settings], float]
    at_start: bool
    run: JobFunction


def job(
    every: Callable[[Settings], float], *, at_start: bool = False
) -> Callable[[JobFunction], Job]:
    """Declare timed work. The time of its last run is stored, so a restart skips nothing."""
    return lambda run: Job(run.__name__, every, at_start, run)


def _summary(function: Callable[..., Any]) -> str:
    """The docstring's first paragraph. The rest is for readers of the code."""
    return " ".join((inspect.getdoc(function) or "").split("\n\n")[0].split())
