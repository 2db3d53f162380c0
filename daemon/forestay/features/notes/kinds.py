"""Declares notes and handoffs as stored kinds."""

from forestay.core.kinds import Index, StoredKind, record_list
from forestay.features.notes import store
from forestay.features.notes.model import Handoff, Note

_LINES = "ifnull((SELECT char(10) || group_concat(value, char(10)) FROM json_each({})), '')"

NOTE = StoredKind(
    "note",
    tables=("notes",),
    search=Index(2, "notes", text="tag || ': ' || content"),
    export=record_list("notes", Note, lambda scope: list(store.notes(scope))[::-1], store.add_note),
    erase=store.erase_note,
)

HANDOFF = StoredKind(
    "handoff",
    tables=("handoffs",),
    search=Index(
        3,
        "handoffs",
        text=f"summary || {_LINES.format('broken_features')} || {_LINES.format('next_steps')}",
        fields={"editor": "client", "session_id": "session"},
    ),
    export=record_list("handoffs", Handoff, store.all_handoffs, store.add_handoff),
    erase=store.erase_handoff,
)
