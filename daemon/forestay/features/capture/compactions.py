"""One receipt for each compaction, however its client tells of it.

Claude Code hands over the summary before and after its start event. Codex leaves it in the
transcript, if anywhere. Gemini has only the transcript. Any of these signs may be missing.
"""

from forestay.agents.events import digest
from forestay.agents.known import editor_of
from forestay.base.text import shorten
from forestay.features.capture.store import receipts
from forestay.features.capture.store.receipts import Item, Receipt
from forestay.features.capture.survival import Summary
from forestay.features.capture.visit import Visit
from forestay.features.plan.store import boundaries

_REQUEST_CHARS = 2000
_LEAD_CHARS = 300


def begin(visit: Visit) -> str:
    """Returns what to ask of the summarizer."""
    visit.state.compacting, visit.state.receipt_id = True, None
    if not (items := _essentials(visit)):
        return ""
    return "\n".join(["Keep each of these in the summary, word for word:", *map(_line, items)])


def note_helper_stop(visit: Visit, answer: str) -> None:
    """Claude Code's summarizer is one of several nameless agents of its own."""
    if visit.state.compacting or "<summary>" in answer:
        note_summary(visit, answer)
        visit.state.compacting = True


def note_summary(visit: Visit, summary: str) -> None:
    """A compaction has happened. `summary` is empty when the client does not show it."""
    receipt = _current(visit)
    if receipt is None or not (
        visit.state.compacting or receipt.summary_digest in (None, digest(summary))
    ):
        receipt = _open(visit)
    _compare(visit, receipt, summary)
    visit.state.compacting = False


def note_transcript_summary(visit: Visit, summary: str) -> None:
    """Check a summary. Transcripts lag, so it is news only where no hook reports compactions."""
    receipt = _current(visit)
    is_awaited = receipt and not (receipt.anchored or receipt.summary_digest)
    if not (editor_of(visit.state.agent.client).reports_compactions or is_awaited):
        receipt = _open(visit)
    if receipt:
        _compare(visit, receipt, summary)


def note_restart(visit: Visit) -> None:
    """The session goes on after a compaction."""
    receipt = _current(visit)
    if receipt is None or receipt.anchored:
        _open(visit)


def note_work(visit: Visit) -> None:
    """The agent is at work, so the next sign of a compaction is about another one."""
    visit.state.compacting = False
    receipt = _current(visit)
    if receipt and receipt.anchored and receipt.summary_digest:
        visit.state.receipt_id = None


def take_dropped(visit: Visit) -> list[Item]:
    """What the latest summary dropped, for the one brief that follows it."""
    receipt = _current(visit)
    if receipt is None or receipt.anchored:
        return []
    receipts.set_anchored(visit.scope.tx, receipt.id)
    in_force = {item.id: item for item in _essentials(visit)}
    return [in_force[item.id] for item in receipt.dropped if item.id in in_force]


def describe_dropped(items: list[Item]) -> str:
    """A long request is only begun here, since the brief goes on to quote it."""
    lines = [
        _line(item._replace(text=shorten(item.text, _LEAD_CHARS)) if item.message_id else item)
        for item in items
    ]
    return "\n".join(["The compaction's summary dropped these. They still hold:", *lines])


def _current(visit: Visit) -> Receipt | None:
    return receipts.get(visit.scope.tx, visit.state.receipt_id)


def _open(visit: Visit) -> Receipt:
    receipt = receipts.add(visit.scope.tx, visit.session, visit.scope.now)
    visit.state.receipt_id, visit.state.brief_due = receipt.id, "now"
    return receipt


def _compare(visit: Visit, receipt: Receipt, text: str) -> None:
    if not text or receipt.summary_digest:
        return
    summary, items = Summary(text), _essentials(visit)
    dropped = [item for item in items if not summary.keeps(item.text)]
    kept = len(items) - len(dropped)
    receipts.set_findings(visit.scope.tx, receipt.id, digest(text), kept, dropped)


def _essentials(visit: Visit) -> list[Item]:
    scope = visit.scope
    items = [Item(each.kind, each.id, each.description) for each in boundaries.in_force(scope)]
    if request := visit.open_request():
        text = shorten(request.content, _REQUEST_CHARS)
        items.insert(0, Item("request", request.public_id, text, request.id))
    return items


def _line(item: Item) -> str:
    name = "The user's latest request" if item.kind == "request" else item.kind.capitalize()
    return f"- {name}: {item.text}"
