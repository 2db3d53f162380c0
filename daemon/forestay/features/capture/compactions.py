"""Record each compaction once, with what its summary dropped, however the editor reports it.

Claude Code hands over the summary before and after its start event. Codex leaves it in the
transcript, if anywhere. Gemini CLI and Copilot CLI have only the transcript, and Cursor and VS Code
only an event beforehand. Any of these signs may be missing.
"""

import re
from itertools import pairwise

from forestay.agents.events import digest
from forestay.agents.hooks.model import Hook
from forestay.agents.known import editor_of
from forestay.base.pastes import without_pastes
from forestay.base.text import byte_length, shorten
from forestay.features.alignment.words import stems
from forestay.features.briefing.conversation import request_in_hand
from forestay.features.briefing.layout import both_ends
from forestay.features.capture.sessions import HookSession
from forestay.features.capture.store import receipts
from forestay.features.capture.store.receipts import Compaction, Essential
from forestay.features.context.model import Message
from forestay.features.plan.store import boundaries

_NAMES = {"request": "The user's request", "offer": "Your message, which the user answered"}
_IN_HAND_BYTES = 6000
_LEAD_CHARS = 300
_ENOUGH_OF_THE_WORDS = 0.8
_FEWEST_WORDS = 2
_SUMMARY_CHARS = 100_000
_WORD = re.compile(r"\w+(?:['’]t\b)?")
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|[\n。]")
_NEGATION = re.compile(
    r"(?i)\b(?:no|not|never|nor|without|cannot|avoid\w*|forbid\w*|banned|prohibit\w*)\b|n['’]t\b"
)


def begin(current: HookSession) -> str:
    """Note that a compaction begins, and return what to ask of the summarizer."""
    current.state.compacting, current.state.receipt_id = True, None
    if not (items := _essentials(current)):
        return ""
    return "\n".join(["Keep each of these in the summary, word for word:", *map(_line, items)])


def note_unreported(current: HookSession, hook: Hook) -> None:
    """Act on the event before a compaction, where none will follow it."""
    editor = editor_of(hook.session.client)
    if editor.compacts_in_background and hook.transcript:
        # What is added from now on outlasts the summary, which the transcript will show later.
        # Its file may not exist yet.
        current.state.brief_due = "now"
    elif not editor.reports_compactions:
        note_summary(current, "")


def note_helper_stop(current: HookSession, answer: str) -> None:
    """Take the answer of one of the editor's own agents as a summary, if it is the summarizer."""
    if current.state.compacting or "<summary>" in answer:
        note_summary(current, answer)
        current.state.compacting = True


def note_summary(current: HookSession, summary: str) -> None:
    """Record a compaction. `summary` is empty when the client does not show it."""
    receipt = _current(current)
    if receipt is None or not (
        current.state.compacting or receipt.summary_digest in (None, digest(summary))
    ):
        receipt = _open(current)
    _compare(current, receipt, summary)
    current.state.compacting = False


def note_transcript_summary(current: HookSession, summary: str) -> None:
    """Check a summary. Transcripts lag, so it is news only where no hook reports compactions."""
    receipt = _current(current)
    is_awaited = receipt and not (receipt.anchored or receipt.summary_digest)
    if not (editor_of(current.state.agent.client).reports_compactions or is_awaited):
        receipt = _open(current)
    if receipt:
        _compare(current, receipt, summary)


def note_restart(current: HookSession) -> None:
    """Record that the session goes on after a compaction."""
    receipt = _current(current)
    if receipt is None or receipt.anchored:
        _open(current)


def note_work(current: HookSession) -> None:
    """Note that the agent is at work, so that the next sign of a compaction counts as a new one."""
    current.state.compacting = False
    receipt = _current(current)
    if receipt and receipt.anchored and receipt.summary_digest:
        current.state.receipt_id = None


def awaiting_brief(current: HookSession) -> int | None:
    """Return the id of the receipt that the next brief will answer, if there is one."""
    receipt = _current(current)
    return receipt.id if receipt and not receipt.anchored else None


def take_dropped(current: HookSession) -> list[Essential]:
    """Return what the latest summary dropped, for the one brief that follows it."""
    receipt = _current(current)
    if receipt is None or receipt.anchored:
        return []
    receipts.set_anchored(current.scope.tx, receipt.id)
    in_force = {item.id: item for item in _essentials(current)}
    return [in_force[item.id] for item in receipt.dropped if item.id in in_force]


def describe_dropped(items: list[Essential]) -> str:
    """List the dropped items. A long request is shortened, since the brief goes on to quote it."""
    lines = [
        _line(item._replace(text=shorten(item.text, _LEAD_CHARS)) if item.message_id else item)
        for item in items
    ]
    return "\n".join(["The compaction's summary dropped these. They still hold:", *lines])


def _current(current: HookSession) -> Compaction | None:
    return receipts.get(current.scope.tx, current.state.receipt_id)


def _open(current: HookSession) -> Compaction:
    receipt = receipts.add(current.scope.tx, current.session, current.scope.now)
    current.state.receipt_id, current.state.brief_due = receipt.id, "now"
    return receipt


def _compare(current: HookSession, receipt: Compaction, text: str) -> None:
    if not text or receipt.summary_digest:
        return
    summary, items = Summary(text), _essentials(current)
    dropped = [item for item in items if not summary.keeps(item.text)]
    kept = len(items) - len(dropped)
    receipts.set_findings(current.scope.tx, receipt.id, digest(text), kept, dropped)


def _essentials(current: HookSession) -> list[Essential]:
    scope = current.scope
    items = [Essential(each.kind, each.id, each.description) for each in boundaries.in_force(scope)]
    said = request_in_hand(scope.tx, current.session)
    most = _IN_HAND_BYTES // max(len(said), 1)
    in_hand = [
        Essential("request" if m.kind == "prompt" else "offer", m.public_id, _quote(m, most), m.id)
        for m in said
    ]
    return in_hand + items


def _quote(message: Message, most: int) -> str:
    text = message.content
    may_hold_pastes = message.kind == "prompt" and byte_length(text) > most
    return both_ends(without_pastes(text) if may_hold_pastes else text, most)


def _line(item: Essential) -> str:
    return f"- {_NAMES.get(item.kind, item.kind.capitalize())}: {item.text}"


class Summary:
    """Tells whether a summary still says what a rule, a constraint or a request said.

    It errs towards "no": repeating a kept rule costs a line, and missing one costs the rule.
    """

    def __init__(self, text: str) -> None:
        text = text[:_SUMMARY_CHARS]
        self._plain = _plain(text)
        self._sentences = [(set(stems(each)), _is_negative(each)) for each in _sentences(text)]

    def keeps(self, text: str) -> bool:
        """Tell whether each sentence is there, word for word or in nearly the same words."""
        return all(self._quotes(each) or self._restates(each) for each in _sentences(text))

    def _quotes(self, sentence: str) -> bool:
        before, found, _ = self._plain.partition(_plain(sentence))
        return bool(found) and not _is_negative(before.rpartition(" ")[2])

    def _restates(self, sentence: str) -> bool:
        wanted, negative = set(stems(sentence)), _is_negative(sentence)
        # A "never" that has gone missing turns a rule into its opposite.
        alike = [words if polarity == negative else set() for words, polarity in self._sentences]
        return len(wanted) >= _FEWEST_WORDS and any(
            len(wanted & (first | second)) >= _ENOUGH_OF_THE_WORDS * len(wanted)
            for first, second in pairwise([*alike, set()])
        )


def _sentences(text: str) -> list[str]:
    return [part for part in _SENTENCE_END.split(text) if part.strip()]


def _is_negative(sentence: str) -> bool:
    return bool(_NEGATION.search(sentence))


def _plain(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.casefold()))} "
