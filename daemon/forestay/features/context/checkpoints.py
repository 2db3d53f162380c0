"""Folds what a session has done since its last checkpoint into a named summary.

When no summary is given, one is extracted. Each of its lines quotes one message and ends with
that message's id, which tells a reader where the rest is and an erasure which lines must go.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from forestay.base.ids import new_id
from forestay.base.text import count_tokens, one_line, plural
from forestay.core.scope import Scope
from forestay.features.context import rules
from forestay.features.context.definitions import definition_spans
from forestay.features.context.markers import without_markers
from forestay.features.context.model import Message, NewCut, Session
from forestay.features.context.store import cuts, messages, sessions
from forestay.features.context.trimming import cut_keeping

UNNAMED = "checkpoint"

_NAME_CHARS = 60
_LINE_CHARS = 240
_MOST_STATEMENTS = 8
_MOST_FILES = 8
_MOST_FAILURES = 3
_SOURCE = re.compile(r"\((\S+)\)$")
_SENTENCE_END = re.compile(r"(?<=\D[.!?])\s|(?<=[。！？])")
_LABELS = {rules.FAILED_APPROACH: "Dropped: ", rules.UNVERIFIED: "Unverified: "}


class Folded(NamedTuple):
    checkpoint_id: str
    summary: str
    cut_count: int


def make(scope: Scope, session: Session, name: str, summary: str | None) -> Folded:
    end = sessions.get(scope.tx, session.id).last_position + 1
    sessions.touch(scope.tx, session.id, scope.now)
    return _fold(scope, session, end, scope.now, name, summary)


def make_from_marker(scope: Scope, session: Session, marker: Message) -> Folded:
    name = name_from(marker.content)
    return _fold(scope, session, marker.position, marker.ts, name, None, marker.public_id)


def _fold(
    scope: Scope,
    session: Session,
    end: int,
    ts: float,
    name: str,
    written: str | None,
    named_by: str | None = None,
) -> Folded:
    tx = scope.tx
    earlier = messages.newest(tx, session.id, 1, kind="checkpoint", before=(end + 1, 0), clip=0)
    start = (earlier[0].position, earlier[0].id) if earlier else messages.FIRST
    since = takewhile(
        lambda m: m.position <= end, messages.in_order(tx, session.id, start, live=True)
    )
    reason = rules.reason(rules.CHECKPOINT, name)
    folds = [cut for message in since if (cut := _fold_of(message, reason))]
    summary = written or _extract_summary([cut.message for cut in folds], scope.checkout.root)
    cuts.apply(tx, session.project_id, folds, scope.now)

    content = checkpoint_text(name, summary)
    checkpoint = Message(
        id=0,
        session_id=session.id,
        public_id=new_id("cp"),
        position=end,
        ts=ts,
        kind="checkpoint",
        status="keep",
        rule=rules.CHECKPOINT,
        tokens=count_tokens(content),
        live_tokens=count_tokens(content),
        content=content,
    )
    checkpoint = messages.insert(tx, checkpoint, now=scope.now)
    messages.insert_checkpoint(tx, checkpoint.id, name, named_by, extracted=not written)
    return Folded(checkpoint.public_id, summary, len(folds))


def _fold_of(message: Message, reason: str) -> NewCut | None:
    if rules.is_protected(message):
        return None
    is_output = message.kind == "result" and message.rule != rules.MARKED
    kept = definition_spans(message.content) if is_output else []
    cut = cut_keeping(message, kept, rules.CHECKPOINT, reason)
    return cut if cut and cut.live_tokens < message.live_tokens else None


def checkpoint_text(name: str, summary: str) -> str:
    return f"Checkpoint: {name}\n{summary}"


def name_from(marker_text: str) -> str:
    return _opening(without_markers(marker_text[:2000]), _NAME_CHARS) or UNNAMED


def _extract_summary(folded: Sequence[Message], root: Path) -> str:
    """List what was said, changed and left failing in `folded`, in the order it happened."""
    wanted = [m for m in folded if m.status != "dead" and m.content and not m.content.isspace()]
    lines = dict(_statements(wanted)) | dict(_changes(wanted, root)) | dict(_failures(wanted))
    if not lines:
        lines = {m.id: _opening(m.content, _LINE_CHARS) for m in wanted[-_MOST_FAILURES:]}
    quoted = [f"- {lines[m.id]} ({m.public_id})" for m in wanted if m.id in lines]
    count = f"Folded {plural(len(folded), 'message')}."
    return "\n".join([count if folded else "No messages to fold.", *quoted])


def without_sources(summary: str, message_ids: Collection[str]) -> str:
    """An extracted summary, less the lines that quote these messages."""
    return "\n".join(
        line
        for line in summary.split("\n")
        if not ((source := _SOURCE.search(line[-80:])) and source[1] in message_ids)
    )


def _statements(folded: Sequence[Message]) -> Iterator[tuple[int, str]]:
    """Pick the agent's main reports. An answer that a call follows only announces work."""
    following = [m.kind for m in folded[1:]] + [""]
    answers = [
        (after != "call", len(m.content) >= _NAME_CHARS, m.position, m)
        for m, after in zip(folded, following, strict=False)
        if m.kind == "answer"
    ]
    for *_, answer in sorted(answers, key=lambda entry: entry[:3])[-_MOST_STATEMENTS:]:
        prose = answer.content.partition("\n```")[0].strip() or answer.content
        yield answer.id, _LABELS.get(answer.rule or "", "") + _opening(prose, _LINE_CHARS)


def _changes(folded: Sequence[Message], root: Path) -> Iterator[tuple[int, str]]:
    refused = {m.call_id for m in folded if m.failed and m.call_id}
    last_change = {
        m.target: m
        for m in folded
        if m.kind == "call" and m.action in ("edit", "write") and m.call_id not in refused
    }
    for call in sorted(last_change.values(), key=lambda m: m.position)[-_MOST_FILES:]:
        if call.target:
            paths = ", ".join(path.removeprefix(f"{root}/") for path in call.paths)
            yield call.id, "Changed " + _opening(paths, _LINE_CHARS)


def _failures(folded: Sequence[Message]) -> Iterator[tuple[int, str]]:
    failing = {m.command: m for m in folded if m.failed and not m.fixed and m.command}
    for result in list(failing.values())[-_MOST_FAILURES:]:
        yield result.id, "Failed: " + _opening(result.command, _LINE_CHARS)


def _opening(text: str, limit: int) -> str:
    """As many whole sentences as fit, on one line."""
    line = one_line(text.lstrip()[: 8 * limit]).lstrip("#:- ")
    if len(line) <= limit:
        return line
    ends = [end.start() for end in _SENTENCE_END.finditer(line, 0, limit)]
    if ends and ends[-1] > limit // 3:
        return line[: ends[-1]]
    return line[:limit].rsplit(" ", 1)[0] + "…"
