"""Take what is being erased out of everything in which capture has quoted it."""

from forestay.base.text import one_line
from forestay.core.runtime import Runtime
from forestay.core.scope import Scope
from forestay.features.capture.brief_copies import BriefCopies
from forestay.features.capture.store import hits, receipts
from forestay.features.capture.store import sessions as hooked_sessions
from forestay.features.context.model import Message
from forestay.features.notes import store as notes
from forestay.features.notes.model import Handoff


def unquote_message(scope: Scope, session_id: str, message: Message) -> None:
    """Drop the quotes of a message, given as it was before it was erased."""
    if message.kind in ("prompt", "answer"):
        receipts.forget_message(scope.tx, message.id)
    elif message.kind == "call":
        hits.forget_call(scope.tx, message)
        hooked_sessions.drop_held_warning(scope.tx, message.session_id)
    handoff = notes.handoff_of_session(scope, session_id, "automatic")
    if handoff and _is_quoted(message, handoff):
        notes.drop_automatic_handoff(scope, session_id)


async def rewrite_cached_briefs(runtime: Runtime, project_id: int) -> None:
    """Save the briefs anew, so that none holds erased text. A removed project keeps none."""
    await runtime.shared(BriefCopies).erase_and_save(project_id)


def _is_quoted(message: Message, handoff: Handoff) -> bool:
    """Tell whether a handoff quotes the request, command, to-do items or paths of a message."""
    if message.kind not in ("prompt", "call"):
        return False
    if message.action == "todo":
        return any(step in message.content for step in handoff.next_steps)
    names = [path.rpartition("/")[2] for path in message.paths if message.action != "read"]
    pieces = [message.content if message.kind == "prompt" else message.command, *names]
    said = one_line(" ".join([handoff.summary, *handoff.broken_features]))
    return any(one_line(piece[:200]) in said for piece in pieces if piece.strip())
