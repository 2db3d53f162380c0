"""Join an MCP call to the agent session whose hook announced it a moment earlier."""

from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

from forestay.agents.hooks.model import Hook
from forestay.agents.known import HOOKED
from forestay.agents.tools import plain_text
from forestay.core.runtime import Runtime
from forestay.core.scope import Caller, Checkout

# Between the hook and the call, a person may be asked to approve it.
_PATIENCE_SECONDS = 600
_MOST_WAITING = 200
_NOT_EDITORS = ("cli", "dashboard")


class ExpectedCall(NamedTuple):
    hook: Hook
    caller: Caller
    checkout: Checkout
    at: float


class ExpectedCalls:
    def __init__(self, runtime: Runtime) -> None:
        self._clock = runtime.clock
        self._waiting: deque[ExpectedCall] = deque(maxlen=_MOST_WAITING)

    def add(self, hook: Hook, caller: Caller, checkout: Checkout) -> None:
        self._waiting.append(ExpectedCall(hook, caller, checkout, self._clock.now()))

    def withdraw(self, hook: Hook) -> None:
        """Stop expecting a call that has its result, or whose turn is over."""
        for each in [each for each in self._waiting if each.hook.session == hook.session]:
            if hook.call is None or (hook.call, hook.call_id) == (
                each.hook.call,
                each.hook.call_id,
            ):
                self._waiting.remove(each)

    def expects(self, tool: str) -> bool:
        while self._waiting and self._waiting[0].at < self._clock.now() - _PATIENCE_SECONDS:
            self._waiting.popleft()
        return any(_tool_of(each) == tool for each in self._waiting)

    def take(
        self, tool: str, arguments: Mapping[str, object], caller: Caller, project_id: int | None
    ) -> ExpectedCall | None:
        """Find a call by its id, or else the oldest for this tool, best with the same arguments."""
        fitting = [
            each
            for each in self._waiting
            if _tool_of(each) == tool
            and project_id in (None, each.checkout.project_id)
            and _may_be_from(caller, each.hook)
        ]
        words = sorted(plain_text(dict(arguments)).split())
        alike = [e for e in fitting if e.hook.call and sorted(e.hook.call.text.split()) == words]
        for chosen in alike if caller.client in _NOT_EDITORS else alike or fitting:
            self._waiting.remove(chosen)
            return chosen
        return None


def _tool_of(expected: ExpectedCall) -> str | None:
    call = expected.hook.call
    return call.forestay_tool if call else None


def _may_be_from(caller: Caller, hook: Hook) -> bool:
    if caller.tool_use_id:
        return hook.call_id == caller.tool_use_id
    return caller.client not in HOOKED or caller.client == hook.session.client
