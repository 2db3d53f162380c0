"""The only code that destroys a message's text.

Each function works on at most `limit` messages, so that a caller can give other writers a turn:
call it again until it reports nothing.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from sqlite3 import Connection

from forestay.base.limits import BYTES_PER_TOKEN
from forestay.base.text import count_tokens
from forestay.features.context import checkpoints, rules
from forestay.features.context.model import Message
from forestay.features.context.store import cuts, messages, sessions
from forestay.features.context.trimming import with_gaps

_BATCH = 500
_PURGED_GAP = "[… purged]"
_EXPIRING = "source_key IS NOT NULL AND status != 'keep'"


@dataclass(slots=True)
class Erased:
    """Row ids of the messages, checkpoints among them, that changed."""

    deleted: list[int] = field(default_factory=list)
    rewritten: list[int] = field(default_factory=list)
    originals: list[tuple[str, Message]] = field(default_factory=list)
    """Each erased message as it was, with its session's public id, for those who quote it."""
    project_ids: set[int] = field(default_factory=set)
    cut_count: int = 0

    def __bool__(self) -> bool:
        return bool(self.deleted or self.rewritten or self.cut_count)


def forget(tx: Connection, project_id: int, public_id: str) -> Erased:
    """Erase a message or a checkpoint. The result is false if there is none by that id."""
    erased = Erased()
    if message := messages.find(tx, project_id, public_id):
        _erase(tx, [message], erased)
    return erased


def replace_content(tx: Connection, message_id: int, content: str) -> None:
    """Give a message another text. A trim is lifted, since its ranges would no longer fit."""
    if (message := messages.get(tx, message_id)).is_trimmed:
        cuts.lift(tx, message, "replaced")
    _rewrite(tx, message_id, content)
    tx.execute("UPDATE cuts SET ranges = NULL WHERE message_id = ?", (message_id,))


def purge_cuts(tx: Connection, project_id: int, before: float, limit: int = _BATCH) -> Erased:
    """Erase the cuts made up to `before`, with the text that they still cover."""
    due = tx.execute(
        "SELECT id, public_id, message_id, state FROM cuts"
        " WHERE ts <= ? AND +project_id = ? ORDER BY ts LIMIT ?",
        (before, project_id, limit),
    ).fetchall()
    erased = Erased(cut_count=len(due), project_ids={project_id} if due else set())
    covered = [messages.get(tx, cut["message_id"]) for cut in due if cut["state"] == "active"]
    _bury_cuts(tx, covered)
    tx.executemany(
        "INSERT OR IGNORE INTO purged_cuts VALUES (?, ?)",
        [(project_id, cut["public_id"]) for cut in due],
    )
    tx.executemany("DELETE FROM cuts WHERE id = ?", [(cut["id"],) for cut in due])
    _erase(tx, covered, erased, keep_live_text=True)
    return erased


def projects_with_cuts(tx: Connection, before: float) -> list[int]:
    rows = tx.execute("SELECT DISTINCT +project_id FROM cuts WHERE ts <= ?", (before,))
    return [row[0] for row in rows]


def expire_by_age(tx: Connection, before: float, limit: int = _BATCH) -> Erased:
    """Erase captured messages that were stored before `before`. Pins stay."""
    query = f"SELECT id FROM messages WHERE {_EXPIRING} AND stored_at < ? LIMIT ?"
    return _expire(tx, [row[0] for row in tx.execute(query, (before, limit))])


def expire_by_size(
    tx: Connection, cap_bytes: int, running: Collection[int] = (), limit: int = _BATCH
) -> Erased:
    """Erase what was said first while all projects' messages together pass the cap.

    Sessions that are running go last. What is erased here can be imported again.
    """
    excess = expiring_bytes(tx) - cap_bytes
    query = (
        f"SELECT id, tokens FROM messages INDEXED BY messages_by_time WHERE {_EXPIRING}"
        " AND (?2 OR session_id NOT IN (SELECT value FROM json_each(?3))) ORDER BY ts, id LIMIT ?1"
    )
    spared = json.dumps(list(running))
    found = tx.execute(query, (limit, False, spared)).fetchall()
    oldest = []
    for message_id, tokens in found or tx.execute(query, (limit, True, spared)).fetchall():
        if excess <= 0:
            break
        oldest.append(message_id)
        excess -= tokens * BYTES_PER_TOKEN
    keys = tx.execute(
        "SELECT project_id, source_key FROM messages WHERE id IN (SELECT value FROM json_each(?))",
        (json.dumps(oldest),),
    ).fetchall()
    erased = _expire(tx, oldest)
    tx.executemany("DELETE FROM erased_sources WHERE project_id = ? AND source_key = ?", keys)
    return erased


def expiring_bytes(tx: Connection) -> int:
    """Pins do not count, or enough of them would crowd out even the newest message."""
    captured = tx.execute("SELECT total(captured_tokens) FROM sessions").fetchone()[0]
    pinned = tx.execute(
        "SELECT total(m.tokens) FROM sessions s CROSS JOIN messages m ON m.session_id = s.id"
        " WHERE m.status != 'live' AND m.status = 'keep' AND m.source_key IS NOT NULL"
    ).fetchone()[0]
    return int(captured - pinned) * BYTES_PER_TOKEN


def _expire(tx: Connection, message_ids: Sequence[int]) -> Erased:
    erased = Erased()
    doomed = [messages.get(tx, message_id) for message_id in message_ids]
    _bury_cuts(tx, doomed)
    _erase(tx, doomed, erased)
    return erased


def _bury_cuts(tx: Connection, doomed: Sequence[Message]) -> None:
    tx.executemany(
        "INSERT OR IGNORE INTO purged_cuts"
        " SELECT project_id, public_id FROM cuts WHERE message_id = ?",
        [(message.id,) for message in doomed],
    )


def _erase(
    tx: Connection, doomed: Sequence[Message], erased: Erased, *, keep_live_text: bool = False
) -> None:
    by_session: dict[int, set[str]] = defaultdict(set)
    for message in doomed:
        by_session[message.session_id].add(message.public_id)
        if message.kind == "call":
            by_session[message.session_id].update(_unquote_call(tx, message))
        if message.kind == "checkpoint":
            _unquote_name(tx, message.id)
        if keep_live_text and message.cut_ranges is not None:
            _keep_live_text(tx, message)
            erased.rewritten.append(message.id)
        else:
            _delete(tx, message)
            erased.deleted.append(message.id)
    for session_id, public_ids in by_session.items():
        session = sessions.get(tx, session_id)
        erased.rewritten += _unquote_in_checkpoints(tx, session_id, public_ids)
        erased.originals += [(session.public_id, m) for m in doomed if m.session_id == session_id]
        erased.project_ids.add(session.project_id)


def _delete(tx: Connection, message: Message) -> None:
    tx.execute(
        "INSERT OR IGNORE INTO erased_sources"
        " SELECT project_id, coalesce(source_key, public_id) FROM messages WHERE id = ?",
        (message.id,),
    )
    tx.execute("DELETE FROM messages WHERE id = ?", (message.id,))


def _keep_live_text(tx: Connection, message: Message) -> None:
    tx.execute("DELETE FROM cuts WHERE message_id = ?", (message.id,))
    _rewrite(tx, message.id, with_gaps(message.content, message.cut_ranges or (), _PURGED_GAP))
    tx.execute(
        "UPDATE messages SET cut_id = NULL, live_tokens = tokens, digest = NULL, command = '',"
        " noise_tokens = tokens * (noise_tokens > 0), status = iif(noise_tokens, status, 'live'),"
        " rule = iif(noise_tokens, rule, NULL) WHERE id = ?",
        (message.id,),
    )


def _rewrite(tx: Connection, message_id: int, content: str) -> None:
    tx.execute(
        "UPDATE messages SET content = ?1, tokens = ?2, live_tokens = ?2 * (live_tokens > 0),"
        " noise_tokens = min(noise_tokens, ?2) WHERE id = ?3",
        (content, count_tokens(content), message_id),
    )


def _unquote_call(tx: Connection, call: Message) -> list[str]:
    """A result carries its call's command and paths, and its cuts' reasons quote them."""
    results = tx.execute(
        "UPDATE messages SET command = '', target = ''"
        " WHERE session_id = ? AND call_id = ? AND call_id != '' AND +kind = 'result'"
        " RETURNING id, public_id",
        (call.session_id, call.call_id),
    ).fetchall()
    for result_id, _ in results:
        logged = tx.execute("SELECT id, rule FROM cuts WHERE message_id = ?", (result_id,))
        tx.executemany(
            "UPDATE cuts SET reason = ? WHERE id = ?",
            [(rules.reason(rule), cut_id) for cut_id, rule in logged if rule in rules.STRUCTURAL],
        )
    return [public_id for _, public_id in results]


def _unquote_name(tx: Connection, checkpoint_id: int) -> None:
    session_id, name = tx.execute(
        "SELECT session_id, name FROM checkpoints JOIN messages ON id = message_id WHERE id = ?",
        (checkpoint_id,),
    ).fetchone()
    tx.execute(
        "UPDATE cuts SET reason = ? WHERE session_id = ? AND reason = ?",
        (rules.reason(rules.CHECKPOINT), session_id, rules.reason(rules.CHECKPOINT, name)),
    )


def _unquote_in_checkpoints(
    tx: Connection, session_id: int, public_ids: Collection[str]
) -> list[int]:
    found = tx.execute(
        "SELECT m.id, m.content, k.name, k.named_by"
        " FROM messages m CROSS JOIN checkpoints k ON k.message_id = m.id"
        " WHERE m.session_id = ? AND m.kind = 'checkpoint' AND k.extracted",
        (session_id,),
    ).fetchall()
    rewritten = []
    for checkpoint_id, content, name, named_by in found:
        if named_by in public_ids:
            _unquote_name(tx, checkpoint_id)
            name = checkpoints.UNNAMED
            query = "UPDATE checkpoints SET name = ?, named_by = NULL WHERE message_id = ?"
            tx.execute(query, (name, checkpoint_id))
        summary = checkpoints.without_sources(content.partition("\n")[2], public_ids)
        if (left := checkpoints.checkpoint_text(name, summary)) != content:
            _rewrite(tx, checkpoint_id, left)
            rewritten.append(checkpoint_id)
    return rewritten
