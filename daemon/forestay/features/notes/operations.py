"""The scratchpad and handoff tools."""

from forestay.base.ids import new_id
from forestay.core.models import CamelArguments, CamelResult, Omissible, Text
from forestay.core.operation import Effect, operation, resource
from forestay.core.paging import Continuation, Paged, abridged, page, page_chars
from forestay.core.scope import Scope
from forestay.features.notes import handoffs, store
from forestay.features.notes.model import Handoff, Note

_AUTOMATIC_CHARS = 5_000


class NewNote(CamelArguments):
    tag: str
    content: Text


class NoteAdded(CamelResult):
    entry_id: str
    message: str


@operation(Effect.WRITE)
def append_scratchpad(scope: Scope, args: NewNote) -> NoteAdded:
    """Keep a finding or a dead end for later sessions, under a short tag."""
    note = Note(
        id=new_id("n"),
        timestamp=scope.now,
        tag=args.tag.strip(),
        content=args.content,
    )
    store.add_note(scope, note)
    return NoteAdded(entry_id=note.id, message="Noted. read_scratchpad brings it back.")


class NoteFilter(CamelArguments):
    tag: str = ""
    cursor: str | None = None


class Notes(Paged):
    entries: list[Note]


@operation(Effect.READ)
def read_scratchpad(scope: Scope, args: NoteFilter) -> Notes:
    """Read earlier notes before investigating again. Gives the latest; `cursor` goes back."""
    tag = args.tag.strip() or None
    entries, cursor = page(
        lambda start: store.notes(scope, start, tag), args.cursor, page_chars(scope.caller)
    )
    return Notes(entries=entries[::-1], next_cursor=cursor)


class NewHandoff(CamelArguments):
    summary: Text
    broken_features: list[str]
    next_steps: list[str]


class HandoffLeft(CamelResult):
    handoff_id: str
    message: str


@operation(Effect.WRITE)
def create_handoff(scope: Scope, args: NewHandoff) -> HandoffLeft:
    """Before you stop, tell the next session what is done, what is broken and what comes next."""
    left = handoffs.leave(scope, "written", args.summary, args.broken_features, args.next_steps)
    return HandoffLeft(
        handoff_id=left.id, message="Saved. The next session in this checkout starts from it."
    )


class LatestHandoff(Paged):
    handoff: Handoff | None
    automatic_handoff: Omissible[Handoff] = None
    message: Omissible[str] = None


@operation(Effect.READ)
def read_handoff(scope: Scope, args: Continuation) -> LatestHandoff:
    """Read this checkout's latest handoff when you resume work."""
    handoff, automatic = handoffs.latest(scope)
    if handoff is None:
        return LatestHandoff(handoff=None, message="None yet. create_handoff leaves one.")
    parts, cursor = page(
        lambda start: [handoff] if start in (None, handoff.id) else [],
        args.cursor,
        page_chars(scope.caller) - _AUTOMATIC_CHARS,
    )
    beside = abridged(automatic, _AUTOMATIC_CHARS) if automatic and not args.cursor else None
    return LatestHandoff(handoff=parts[0], automatic_handoff=beside, next_cursor=cursor)


@resource("north-star://scratchpad")
def scratchpad_resource(scope: Scope) -> list[Note]:
    """Every note, oldest first."""
    return list(store.notes(scope))[::-1]


@resource("north-star://handoff")
def handoff_resource(scope: Scope) -> Handoff | None:
    """This checkout's latest handoff."""
    return handoffs.latest(scope).handoff
