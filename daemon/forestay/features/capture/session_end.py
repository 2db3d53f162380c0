"""Close a session that has ended, died or gone silent, with a handoff if it wrote none."""

from functools import partial

from forestay.agents.events import AgentSession
from forestay.base.text import one_line, plural, shorten
from forestay.core.runtime import Call, Runtime
from forestay.core.scope import Checkout, Scope
from forestay.features.briefing.conversation import request_in_hand
from forestay.features.briefing.digest import digest
from forestay.features.briefing.paths import relative
from forestay.features.briefing.work import is_substantial, last_substantial
from forestay.features.capture import processes
from forestay.features.capture.background import Background
from forestay.features.capture.brief_copies import BriefCopies
from forestay.features.capture.sessions import Exclusions, HookSession, hook_session
from forestay.features.capture.store import sessions as hooked_sessions
from forestay.features.capture.store.sessions import SessionState
from forestay.features.capture.transcripts import follow
from forestay.features.context.model import Message
from forestay.features.context.store import messages, sessions
from forestay.features.notes import handoffs
from forestay.features.notes import store as notes
from forestay.features.plan.store import plans
from forestay.features.projects import store as projects

_WINDOW = 1000
_CLIP = 600
_REQUEST_CHARS = 1000
_COMMAND_CHARS = 300
_MOST_FILES = 20


async def close_finished(
    runtime: Runtime, checkout_id: int | None = None, *, wait: float | None = None
) -> None:
    """Close the sessions that will never send their last event, in one checkout or in all."""

    async def close() -> None:
        for state, checkout in await Call(runtime, "hook").read(partial(_finished, checkout_id)):
            await _close(Call(runtime, "hook", checkout), state, checkout)

    await runtime.shared(Background).run((close_finished, checkout_id), close, wait=wait)


def _finished(checkout_id: int | None, scope: Scope) -> list[tuple[SessionState, Checkout]]:
    found = []
    for state in hooked_sessions.running(scope.tx, checkout_id):
        if is_over(scope, state) and (
            checkout := projects.checkout_by_id(scope.tx, state.checkout_id)
        ):
            found.append((state, checkout))
    return found


async def _close(call: Call, state: SessionState, checkout: Checkout) -> None:
    if state.transcript and not call.runtime.shared(Exclusions).cover(checkout.root):
        await follow(call, state.agent, state.transcript, wait=None)
    await call.write(lambda scope: _close_if_over(scope, state.agent), quiet=True)
    await call.runtime.shared(BriefCopies).save_project(checkout.project_id)


def is_over(scope: Scope, state: SessionState) -> bool:
    """Tell whether a session has gone silent, or its editor has died."""
    is_silent = scope.now - state.seen_at > scope.settings.claim_timeout
    return is_silent or processes.has_died(state.process)


def _close_if_over(scope: Scope, agent: AgentSession) -> None:
    with hook_session(scope, agent) as current:
        if current.state.running and is_over(scope, current.state):
            has_died = processes.has_died(current.state.process)
            close(current, current.state.seen_at, "died" if has_died else "went silent")


def close(current: HookSession, at: float, how: str = "ended") -> None:
    scope, agent = current.scope, current.state.agent
    current.state.running = False
    sessions.set_ended(scope.tx, current.state.session_id, at)
    if how != "went silent":  # It may still be calling tools, and else its claims expire.
        plans.release_claims(scope, current.session.public_id)
    if agent.agent:
        return
    _leave_handoff(current, at, how)
    for other in hooked_sessions.running(scope.tx, scope.checkout.id):
        if other.agent.agent and (other.agent.client, other.agent.id) == (agent.client, agent.id):
            close(HookSession(scope, other), at, how)
            hooked_sessions.save(scope.tx, other)


def _leave_handoff(current: HookSession, at: float, how: str) -> None:
    scope, session = current.scope, current.session
    recent = messages.newest(scope.tx, session.id, _WINDOW, clip=_CLIP)
    asked = [each for each in request_in_hand(scope.tx, session) if each.kind == "prompt"]
    work = digest(recent)
    if not (asked or work.files_changed):
        return
    if not is_substantial(scope, session) and last_substantial(scope, session):
        return  # A passing question must not hide the work before it.
    if _wrote_handoff(scope, since=asked[-1].ts if asked else session.started_at):
        return
    lines = [f"Extracted when a session of {session.client} {how} without a handoff."]
    if asked:
        quotes = (f'"{shorten(each.content, _REQUEST_CHARS)}"' for each in asked)
        lines.append(f"Last request: {', then '.join(quotes)}")
    if work.files_changed:
        lines.append(f"Files changed: {_listed(scope, work.files_changed)}.")
    if failure := next((m for m in recent if m.failed and m.command), None):
        lines.append(f"Last failing command: {_command(failure)}")
    broken = [f"`{shorten(one_line(each.command), _COMMAND_CHARS)}` fails" for each in work.failing]
    todo = [task.text for task in work.todo if not task.done]
    handoffs.leave(scope, "automatic", "\n".join(lines), broken, todo, at=at)


def _wrote_handoff(scope: Scope, since: float) -> bool:
    """Tell whether the session wrote a handoff. One whose writer is unknown counts as its own."""
    own = notes.handoff_of_session(scope, scope.caller.session or "", "written")
    latest = notes.latest_handoff(scope, "written")
    candidates = [own, latest if latest and latest.session is None else None]
    return any(handoff and handoff.timestamp >= since for handoff in candidates)


def _listed(scope: Scope, paths: list[str]) -> str:
    names = list(dict.fromkeys(relative(path, scope.checkout.root) for path in paths))
    more = len(names) - _MOST_FILES
    return ", ".join(names[:_MOST_FILES]) + (f" and {plural(more, 'other')}" if more > 0 else "")


def _command(failure: Message) -> str:
    command = f"`{shorten(one_line(failure.command), _COMMAND_CHARS)}`"
    return f"{command} (it passed later)" if failure.fixed else command
