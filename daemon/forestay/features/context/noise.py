"""Applies the structural rules, by which a new piece of output makes a few older ones noise."""

from hashlib import blake2b
from sqlite3 import Connection

from forestay.features.context import rules
from forestay.features.context.definitions import definition_spans
from forestay.features.context.model import Message, NewCut
from forestay.features.context.store import messages
from forestay.features.context.trimming import cut_keeping

_FILE_CHANGES = ("edit", "write")


def output_digest(message: Message) -> int | None:
    is_output = message.kind in ("result", "notice")
    worth_finding = is_output and message.tokens >= rules.MIN_REPEAT_TOKENS
    return _digest(message.content) if worth_finding else None


def attempt_digest(message: Message) -> int | None:
    """Identify what a result tried, so that a later success can settle an earlier failure."""
    if message.kind != "result":
        return None
    if message.command:
        return _digest(" ".join(message.command.split()))
    if message.target and message.action in ("read", *_FILE_CHANGES):
        return _digest(f"{message.action == 'read'}\0{message.target}")
    return None


def after_output(tx: Connection, message: Message, digest: int | None, *, partial: bool) -> None:
    """Apply every rule to what `message`, just stored, supersedes."""
    if digest is not None and (copy := messages.latest_copy(tx, message, digest)):
        earlier = copy if copy.position <= message.position else message
        if copy.content == message.content:
            _flag(tx, earlier, rules.REPEATED_OUTPUT)
    if message.kind != "result":
        return
    after_outcome(tx, message)
    if not message.failed:
        _supersede_reads(tx, message, partial=partial)
    if leaving := messages.result_leaving_window(tx, message.session_id, rules.RECENT_RESULTS):
        old_id, position, tokens = leaving
        if message.position < position:  # It arrived late, and is old already.
            old_id, tokens = message.id, message.tokens
        if tokens >= rules.BULKY_TOKENS:
            _flag(tx, messages.get(tx, old_id), rules.BULKY_OLD_RESULT)


def after_outcome(tx: Connection, result: Message) -> None:
    attempt = attempt_digest(result)
    if attempt is None or result.failed is None:
        return
    if not result.failed:
        fixed = messages.failures_before(tx, result, attempt)
    else:
        fixed = [result] if messages.succeeded_after(tx, result, attempt) else []
    for failure in fixed:
        messages.set_fixed(tx, failure.id)
        _flag(tx, messages.get(tx, failure.id), rules.FIXED_FAILURE)


def cut_for(message: Message, rule: str) -> NewCut | None:
    """How `rule` cuts the message. Definitions in output stay, unless a later copy has them."""
    if rule not in rules.STRUCTURAL:
        return cut_keeping(message, [], rule, rules.reason(rule))
    kept = [] if rule == rules.REPEATED_OUTPUT else definition_spans(message.content)
    return cut_keeping(message, kept, rule, rules.reason(rule, message.subject))


def _supersede_reads(tx: Connection, result: Message, *, partial: bool) -> None:
    if result.action not in ("read", *_FILE_CHANGES):
        return
    rule = rules.READ_AGAIN if result.action == "read" else rules.READ_THEN_EDITED
    for path in result.paths:
        for read in messages.reads_before(tx, result, path):
            if not partial or read.content in result.content:
                _flag(tx, read, rule)


def _flag(tx: Connection, message: Message, rule: str) -> None:
    if message.rule is None and message.cut_id is None and (cut := cut_for(message, rule)):
        messages.set_status(tx, message.id, "candidate", rule, message.tokens - cut.live_tokens)


def _digest(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)
