"""Takes an item out of every table that holds or quotes it."""

from forestay.core.scope import Scope
from forestay.features.capture.erasure import unquote_message
from forestay.features.context.store import erasure as messages
from forestay.features.notes import store as notes
from forestay.features.plan.lifecycle import erase_decision


def erase_item(scope: Scope, item_id: str) -> str | None:
    """What kind of item it was, or None if the project has none by that id."""
    if erased := messages.forget(scope.tx, scope.project_id, item_id):
        _unquote(scope, erased)
        return "checkpoint" if erased.originals[0][1].kind == "checkpoint" else "message"
    return "decision" if erase_decision(scope, item_id) else notes.erase(scope, item_id)


def purge_some_cuts(scope: Scope, before: float) -> int:
    """How many went. Call again until none does."""
    erased = messages.purge_cuts(scope.tx, scope.project_id, before)
    _unquote(scope, erased)
    return erased.cut_count


def _unquote(scope: Scope, erased: messages.Erased) -> None:
    for session_id, original in erased.originals:
        unquote_message(scope, session_id, original)
