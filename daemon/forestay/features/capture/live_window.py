"""Tells an editor's plugin which tool results to leave out of its next request to the model."""

from functools import partial
from typing import Annotated

from pydantic import Field

from forestay.agents.events import AgentSession
from forestay.core.models import Arguments, Result
from forestay.core.operation import Effect, operation
from forestay.core.runtime import Call
from forestay.core.scope import Checkout, Scope
from forestay.features.capture.store import sessions as hooked_sessions
from forestay.features.capture.store import windows
from forestay.features.context import pruning, rules, window_policy
from forestay.features.context.model import Message, NewCut
from forestay.features.context.store import messages
from forestay.features.context.window_policy import WindowResult
from forestay.features.projects import store as projects

Tokens = Annotated[int, Field(ge=0, lt=2**50)]

# These hold the user's answers or the agent's own plan, which no rerun would bring back.
_STAY = ("ask", "plan", "todo")
_STAYING_READ = 200


class Window(Arguments):
    client: str
    session_id: str
    agent_id: str = ""
    results: list[tuple[str, Tokens]] = Field(default_factory=list)
    """Each result's call id and size, oldest first. One that must stay has no id."""
    tokens: Tokens = 0
    """The size of the whole window, without any cut."""
    asked: bool = False
    """Whether the agent has just asked for a prune, so that a batch need not grow first."""
    texts: dict[str, str] = Field(default_factory=dict)
    """What the plugin has added to the window since it last said, by turn."""
    recall: bool = False
    """Whether to return all of those, as a plugin that has just started needs."""
    run: str = ""
    saved: Tokens = 0
    """What this run of the plugin has left out of its requests so far."""


class WindowCuts(Result):
    notes: dict[str, str] = Field(default_factory=dict)
    texts: dict[str, str] = Field(default_factory=dict)


@operation(Effect.WRITE, tool=False, needs_project=False)
async def live_window(call: Call, args: Window) -> WindowCuts:
    """Get the notes that stand in for cut results, and cut a new batch if one is due."""
    if not call.runtime.settings.live_prune:
        return WindowCuts()
    agent = AgentSession(args.client, args.session_id, args.agent_id)
    if (found := await call.read(partial(_plan, agent, args))) is None:
        return WindowCuts()
    session_id, call.where, batch = found

    def finish(scope: Scope) -> WindowCuts:
        if scope.writing:
            _cut(scope, batch)
            windows.add_texts(scope.tx, session_id, args.texts)
        if args.saved:
            windows.note_savings(scope.tx, scope.project_id, args.run, args.saved)
        texts = windows.texts(scope.tx, session_id) if args.recall else {}
        return WindowCuts(notes=windows.notes(scope.tx, session_id), texts=texts)

    if batch or args.texts or args.saved:
        return await call.write(finish, quiet=True)
    return await call.read(finish)


_Batch = list[tuple[Message, int, list[str]]]
"""Each result that leaves, with its size in the window and the names that its note keeps."""


def _plan(agent: AgentSession, args: Window, scope: Scope) -> tuple[int, Checkout, _Batch] | None:
    tx, state = scope.tx, hooked_sessions.find(scope.tx, agent)
    if not (state and (checkout := projects.checkout_by_id(tx, state.checkout_id))):
        return None
    notes, results = windows.notes(tx, state.session_id), []
    for call_id, tokens in args.results:
        is_open = call_id and call_id not in notes and tokens >= window_policy.SMALLEST_TOKENS
        copy = (
            messages.find_by_call(tx, state.session_id, call_id, "result", 0) if is_open else None
        )
        cuttable = copy if copy and copy.action not in _STAY else None
        results.append(WindowResult(tokens, cuttable, notes.get(call_id)))
    due = window_policy.next_batch(results, args.tokens, asked=args.asked)
    sizes = {each.message.id: each.tokens for each in due if each.message}
    leaving = [messages.get(tx, message_id) for message_id in sizes]
    recent = messages.newest(tx, state.session_id, _STAYING_READ) if leaving else []
    staying = (
        notes.get(m.call_id, m.content) if m.kind == "result" else m.content
        for m in recent
        if m.id not in sizes
    )
    kept = window_policy.names_to_keep(leaving, staying)
    batch = [(each, sizes[each.id], names) for each, names in zip(leaving, kept, strict=True)]
    return state.session_id, checkout, batch


def _cut(scope: Scope, batch: _Batch) -> None:
    """Log each result as a cut, so that it can be restored like any other, and word its note."""
    reason = rules.reason(rules.LIVE_WINDOW)
    planned = [NewCut(each, rules.LIVE_WINDOW, reason) for each, _, _ in batch]
    cut_ids = {cut.message.id: cut_id for cut_id, cut in pruning.apply(scope, planned)}
    for message, tokens, names in batch:
        if cut_id := cut_ids.get(message.id):
            windows.add_note(scope.tx, message, window_policy.note(message, tokens, cut_id, names))
