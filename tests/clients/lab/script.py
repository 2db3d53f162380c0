"""The steps that the model is told to take, and the record of what it was sent."""

import json
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal


@dataclass
class Step:
    _: KW_ONLY
    before: Callable[[], object] | None = None  # runs while the client waits for this step
    fill_window: bool = False  # reports a full window, so that the client compacts after it


@dataclass
class Say(Step):
    """End the turn with an answer."""

    text: str


@dataclass
class Shell(Step):
    command: str


@dataclass
class Write(Step):
    """Create a file with the client's own tool."""

    path: str
    content: str


@dataclass
class Delegate(Step):
    """Start a subagent, which takes the steps up to the next `Say`."""

    task: str


@dataclass
class Tool(Step):
    """Call one of Forestay's tools."""

    name: str
    arguments: dict[str, Any] = field(default_factory=dict)


@dataclass
class Own(Step):
    """Call a tool that only this client has."""

    name: str
    arguments: dict[str, Any]


@dataclass
class Request:
    """One request that reached the model."""

    purpose: Literal["turn", "compaction", "aside"]
    body: dict[str, Any]
    results: list[str]  # the text of each tool result in it, oldest first

    @property
    def text(self) -> str:
        """Every string in the request, unescaped."""
        return "\n".join(strings(self.body))


@dataclass
class Run:
    """One run of a client, from its prompt to its exit."""

    requests: list[Request]
    output: str

    @property
    def turns(self) -> list[Request]:
        """The requests that steps answered: `turns[n + 1]` holds the outcome of step n."""
        return [request for request in self.requests if request.purpose == "turn"]

    @property
    def after_compaction(self) -> Request:
        """The first turn after the last compaction."""
        purposes = [request.purpose for request in self.requests]
        assert "compaction" in purposes, "the client did not compact"
        last = len(purposes) - purposes[::-1].index("compaction")
        return self.requests[purposes.index("turn", last)]

    def result(self, step: int) -> str:
        """What the model was told about the call that it made in a step."""
        return self.turns[step + 1].results[-1]

    def reply(self, step: int) -> dict[str, Any]:
        """The JSON with which Forestay answered a `Tool` step."""
        result = self.result(step)
        assert "{" in result, result
        return json.JSONDecoder().raw_decode(result, result.index("{"))[0]


def strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings(inner)
