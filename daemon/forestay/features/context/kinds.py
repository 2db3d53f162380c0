"""Declares messages and checkpoints as stored kinds."""

from functools import partial

from forestay.core.kinds import Index, Pages, StoredKind
from forestay.core.scope import Scope
from forestay.features.context.model import UNDONE, Message
from forestay.features.context.store import archive, erasure, messages


def _erase(scope: Scope, public_id: str, *, checkpoint: bool) -> Message | None:
    message = messages.find(scope.tx, scope.project_id, public_id)
    if message is None or (message.kind == "checkpoint") != checkpoint:
        return None
    erasure.forget(scope.tx, scope.project_id, public_id)
    return message


MESSAGE = StoredKind(
    "message",
    tables=("sessions", "messages", "cuts"),
    search=Index(
        0,
        "messages",
        text="content",
        fields={
            "kind": "iif(kind = 'checkpoint', kind, 'message')",
            "id": "public_id",
            "at": "ts",
            "cut": "cut_id IS NOT NULL",
            "session_id": "(SELECT public_id FROM sessions WHERE id = messages.session_id)",
            "editor": "(SELECT nullif(client, '') FROM sessions WHERE id = messages.session_id)",
            # A subagent's prompt is an agent's words.
            "message_kind": "iif(kind = 'prompt' AND (SELECT parent_id FROM sessions"
            " WHERE id = messages.session_id), 'answer', kind)",
            "action": "action",
            "undone": f"rule IS '{UNDONE}'",
        },
    ),
    export=Pages(
        ("erased_sources", "messages"),
        lambda s: archive.dump(s.tx, s.project_id),
        lambda s, page: archive.load(s.tx, s.project_id, s.checkout.id, page, s.now),
    ),
    erase=partial(_erase, checkpoint=False),
)

# Its summary is a message, and is searched and exported as one.
CHECKPOINT = StoredKind("checkpoint", ("checkpoints",), erase=partial(_erase, checkpoint=True))
