"""Stores messages. `context_add`, hooks and imports all come through here."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from sqlite3 import Connection

from forestay.base.ids import new_id
from forestay.base.limits import MESSAGE_BYTES
from forestay.base.redaction import redact, without_binary
from forestay.base.text import byte_length, count_tokens, well_formed
from forestay.core.scope import Scope
from forestay.features.context import checkpoints, markers, noise, pruning, rules
from forestay.features.context.model import Message, NewMessage, Session
from forestay.features.context.store import messages, sessions

_MICROSECONDS = 1_000_000
# Clients stamp events to the millisecond, so several can share one stamp.
_SAME_MOMENT = 1000
_LATEST_TIME = 2**33
_COMMAND_CHARS = 2000
_TARGET_CHARS = 8000
_NAME_CHARS = 256


@dataclass(slots=True)
class Recorded:
    added: list[Message] = field(default_factory=list)
    """As each was first stored. Duplicates are left out."""
    shared: Message | None = None
    """The last one that another session holds already, of which this one is then a fork."""
    cut_count: int = 0
    checkpoint_count: int = 0


def record(
    scope: Scope, session: Session, batch: Iterable[NewMessage], *, redacted: bool = False
) -> Recorded:
    """Store a batch in its given order, and prune the session if that makes it too noisy.

    Event times place the batch among what is stored. Pass `redacted` only when every text,
    command and path has been through `redact` already. No CONTEXT.md is asked for.
    """
    tx, recorded = scope.tx, Recorded()
    last, previous = sessions.last_position(tx, session.id), 0
    for new in batch:
        if new.source_key is not None:
            if known := messages.find_by_source(tx, session.project_id, new.source_key):
                _learn_outcome(tx, known, new.failed)
                if known.session_id == session.id:
                    previous = known.position
                else:
                    recorded.shared = known
                continue
            if messages.was_erased(tx, session.project_id, new.source_key):
                continue
        message = _prepared(scope, session, new, redacted)
        previous = max(_position(tx, message, last, timed=new.ts is not None), previous + 1)
        last = max(last, previous)
        message = _store(scope, message._replace(position=previous), new)
        recorded.added.append(message)
        if message.rule == rules.CHECKPOINT_MARKER:
            recorded.cut_count += checkpoints.make_from_marker(scope, session, message).cut_count
            recorded.checkpoint_count += 1
    if recorded.added:
        sessions.unwind_clock(tx, session.checkout_id, scope.now)
        sessions.touch(tx, session.id, min(max(m.ts for m in recorded.added), scope.now))
        recorded.cut_count += pruning.prune_if_noisy(scope, session)
    return recorded


def clipped(text: str) -> str:
    """Keep the head and tail of a text that is over the limit, and say so between them."""
    size = byte_length(text)
    if size <= MESSAGE_BYTES:
        return text
    half = MESSAGE_BYTES // 2 - 100
    data = text.encode()
    head, tail = data[:half].decode(errors="ignore"), data[-half:].decode(errors="ignore")
    missing = size - byte_length(head) - byte_length(tail)
    return f"{head}\n[truncated: {missing:,} bytes omitted, over the limit of 1 MiB]\n{tail}"


def _prepared(scope: Scope, session: Session, new: NewMessage, redacted: bool) -> Message:
    def safe(text: str) -> str:
        text = well_formed(text)
        if redacted or not text:
            return text
        return redact(
            without_binary(text) if new.kind == "result" else text, typed=new.kind == "prompt"
        )

    content = clipped(safe(new.text))
    status, rule = markers.score(new.kind, content)
    tokens = count_tokens(content)
    message = Message(
        id=0,
        session_id=session.id,
        public_id=new_id("msg"),
        position=0,
        ts=new.ts if new.ts is not None and 0 < new.ts < _LATEST_TIME else scope.now,
        kind=new.kind,
        tool=well_formed(new.tool[:_NAME_CHARS]),
        call_id=well_formed(new.call_id[:_NAME_CHARS]),
        action=new.action,
        target=safe("\n".join(new.paths))[:_TARGET_CHARS],
        command=safe(new.command)[:_COMMAND_CHARS],
        failed=new.failed,
        status=status,
        rule=rule,
        tokens=tokens,
        live_tokens=tokens,
        content=content,
    )
    if new.kind == "result" and new.call_id:
        call = messages.find_by_call(scope.tx, session.id, message.call_id, "call", clip=0)
        if call:
            return message._replace(
                position=call.position + 1,
                tool=call.tool,
                action=call.action,
                target=call.target,
                command=call.command,
            )
    return message


def _position(tx: Connection, message: Message, last: int, *, timed: bool) -> int:
    """Place a message after all that happened no later than it, and after its own call."""
    moment = int(message.ts * _MICROSECONDS)
    if timed and moment + _SAME_MOMENT <= last:
        last = messages.position_before(tx, message.session_id, moment + _SAME_MOMENT)
    return max(moment, last + 1, message.position)


def _store(scope: Scope, message: Message, new: NewMessage) -> Message:
    digest = noise.output_digest(message)
    message = messages.insert(
        scope.tx,
        message,
        now=scope.now,
        source_key=new.source_key,
        noise_tokens=message.tokens if message.status in ("candidate", "dead") else 0,
        digest=digest,
        attempt=noise.attempt_digest(message),
    )
    noise.after_output(scope.tx, message, digest, partial=new.partial)
    return message


def _learn_outcome(tx: Connection, known: Message, failed: bool | None) -> None:
    """Set a stored result's outcome from a transcript, which has exit codes that hooks lack."""
    if known.kind == "result" and failed not in (None, known.failed) and not known.failed:
        messages.set_failed(tx, known.id, bool(failed))
        noise.after_outcome(tx, known._replace(failed=failed))
