"""Reads and writes the `messages` table. Each read follows an index, so its limit sets its cost.

`clip` shortens a longer `content` to about that many characters of its head and tail.
"""

import json
from collections.abc import Iterator, Sequence
from sqlite3 import Connection
from typing import Any

from forestay.features.context.model import (
    UNDONE,
    Checkpoint,
    Kind,
    Message,
    Session,
    Span,
    Status,
    TokenPoint,
)

Place = tuple[int, int]
"""A message's position and id, which together order a session."""

FIRST: Place = (-(2**63), 0)
LAST: Place = (2**63 - 1, 0)

_CLIPPED = """
    CASE WHEN :clip IS NULL THEN m.content
         WHEN :clip = 0 THEN ''
         WHEN m.tokens * 4 <= :clip OR length(m.content) <= :clip THEN m.content
         ELSE substr(m.content, 1, :clip / 2) || char(10) || '[…]' || char(10)
              || substr(m.content, -max(:clip / 2, 1)) END"""
_SELECT = f"""
    SELECT m.id, m.session_id, m.public_id, m.position, m.ts, m.kind, m.status, m.rule, m.tokens,
           m.live_tokens, {_CLIPPED}, m.tool, m.call_id, m.action, m.target, m.command,
           m.failed, m.fixed, c.public_id, c.rule, c.ranges
    FROM messages m LEFT JOIN cuts c ON c.id = m.cut_id"""
_OLDEST_FIRST = "ORDER BY m.position, m.id"
_NEWEST_FIRST = "ORDER BY m.position DESC, m.id DESC"
_IS_LIVE = "(m.cut_id IS NULL OR m.live_tokens > 0)"

# A message that no rule has judged and no cut covers.
_UNJUDGED = "m.rule IS NULL AND m.cut_id IS NULL"
# Bounds the work that one new message can set off.
_MOST_AT_ONCE = 50


def select(
    tx: Connection, where: str, clip: int | None = None, **values: object
) -> Iterator[Message]:
    """Read the messages that match an SQL condition. Only for use inside this package."""
    return map(_message, tx.execute(f"{_SELECT} WHERE {where}", {"clip": clip, **values}))


def get(tx: Connection, message_id: int) -> Message:
    return next(select(tx, "m.id = :id", id=message_id))


def find(tx: Connection, project_id: int, public_id: str) -> Message | None:
    where = "m.project_id = :project AND m.public_id = :id"
    return next(select(tx, where, project=project_id, id=public_id), None)


def in_project(tx: Connection, project_id: int, message_id: int) -> list[Message]:
    """Find a message by a row id that came from outside, if it is this project's."""
    where = "m.id = :id AND m.project_id = :project"
    return list(select(tx, where, project=project_id, id=message_id))


def unchanged(tx: Connection, seen: Sequence[Message]) -> set[int]:
    """The ids of those that nobody has marked, cut, restored or erased since they were read.

    Forgetting a call blanks its result's command and target, which a planned cut may quote.
    """
    rows = tx.execute(
        "SELECT m.id, m.public_id, m.status, m.rule, m.tokens, c.public_id, m.command, m.target"
        " FROM json_each(?) wanted CROSS JOIN messages m ON m.id = wanted.value"
        " LEFT JOIN cuts c ON c.id = m.cut_id",
        (json.dumps([message.id for message in seen]),),
    )
    then = {
        (m.id, m.public_id, m.status, m.rule, m.tokens, m.cut_id, m.command, m.target) for m in seen
    }
    return {row[0] for row in then.intersection(map(tuple, rows))}


def find_by_source(tx: Connection, project_id: int, source_key: str) -> Message | None:
    """Find a captured message by its key, without its content."""
    where = "m.project_id = :project AND m.source_key = :key"
    return next(select(tx, where, 0, project=project_id, key=source_key), None)


def find_by_words(
    tx: Connection, peer: Session, kind: Kind, content: str, times: tuple[float, float]
) -> Message | None:
    """Find the first message that says this between two times, in a session of `peer`'s editor."""
    where = (
        "m.session_id IN (SELECT id FROM sessions WHERE project_id = :project AND client = :client"
        " AND parent_id IS NULL AND active_at >= :since) AND m.kind = :kind"
        " AND +m.ts BETWEEN :since AND :until AND m.content = :content ORDER BY m.ts LIMIT 1"
    )
    values = {"project": peer.project_id, "client": peer.client, "kind": kind, "content": content}
    return next(select(tx, where, 0, since=times[0], until=times[1], **values), None)


def find_by_call(
    tx: Connection, session_id: int, call_id: str, kind: Kind, clip: int | None = None
) -> Message | None:
    where = "m.session_id = :session AND m.call_id = :call AND m.call_id != '' AND +m.kind = :kind"
    values = {"session": session_id, "call": call_id, "kind": kind}
    return next(select(tx, f"{where} ORDER BY m.id DESC LIMIT 1", clip, **values), None)


def newest(
    tx: Connection,
    session_id: int,
    limit: int,
    *,
    kind: Kind | None = None,
    action: str | None = None,
    status: Status | None = None,
    rule: str | None = None,
    before: Place = LAST,
    undone: bool = False,
    clip: int | None = None,
) -> list[Message]:
    """List a session's messages, newest first, cut or not, and with `undone` also the undone ones.

    `action` picks calls, unless a `kind` is given.
    """
    filters = {
        "m.kind = :kind": kind,
        "m.kind = 'call'": action and not kind,
        "m.action = :action": action,
        f"m.rule IS NOT '{UNDONE}'": not undone,
        "m.status = :status": status,
        "m.status != 'live'": status not in (None, "live"),
        "m.rule = :rule": rule,
    }
    where = " AND ".join(
        [
            "m.session_id = :session AND (m.position, m.id) < (:position, :id)",
            *(condition for condition, wanted in filters.items() if wanted),
        ]
    )
    values = {"kind": kind, "action": action, "status": status, "rule": rule, "limit": limit}
    place = {"session": session_id, "position": before[0], "id": before[1]}
    return list(select(tx, f"{where} {_NEWEST_FIRST} LIMIT :limit", clip, **values, **place))


def first_prompts(tx: Connection, session_id: int, limit: int, clip: int) -> list[Message]:
    """List the prompts that a session opens with, apart from those that were undone."""
    where = f"m.session_id = :session AND m.kind = 'prompt' AND m.rule IS NOT '{UNDONE}'"
    query = f"{where} {_OLDEST_FIRST} LIMIT :limit"
    return list(select(tx, query, clip, session=session_id, limit=limit))


def in_order(
    tx: Connection, session_id: int, start: Place = FIRST, *, live: bool = False
) -> Iterator[Message]:
    """Read a session from `start` on, lazily. `live` leaves out what is wholly cut."""
    where = "m.session_id = :session AND (m.position, m.id) >= (:position, :id)"
    where += f" AND {_IS_LIVE}" if live else ""
    return select(
        tx, f"{where} {_OLDEST_FIRST}", session=session_id, position=start[0], id=start[1]
    )


def noise(tx: Connection, session_id: int, limit: int = -1) -> list[Message]:
    """What the next prune would cut, oldest first."""
    where = f"m.session_id = :session AND m.noise_tokens > 0 {_OLDEST_FIRST} LIMIT :limit"
    return list(select(tx, where, session=session_id, limit=limit))


def checkpoints(tx: Connection, session_id: int, limit: int) -> list[Checkpoint]:
    """List a session's checkpoints, newest first."""
    rows = tx.execute(
        "SELECT m.public_id, k.name, m.content, k.extracted, m.ts, m.position"
        " FROM messages m CROSS JOIN checkpoints k ON k.message_id = m.id"
        f" WHERE m.session_id = ? AND m.kind = 'checkpoint' {_NEWEST_FIRST} LIMIT ?",
        (session_id, limit),
    )
    return [
        Checkpoint(public_id, name, content.partition("\n")[2], bool(extracted), ts, position)
        for public_id, name, content, extracted, ts, position in rows
    ]


def token_series(tx: Connection, session_id: int, points: int = 120) -> list[TokenPoint]:
    """About `points` samples of a session's size, its latest events, and its size now."""
    select_point = (
        "SELECT position, id, ts, session_live_tokens, session_tokens - session_live_tokens, kind"
        " FROM messages WHERE session_id = ?"
    )
    count, active_at, live, total, last = tx.execute(
        "SELECT messages, active_at, live_tokens, tokens, last_position FROM sessions WHERE id = ?",
        (session_id,),
    ).fetchone()
    wanted = count if count <= 20 * points else 1  # A longer one is sampled by position.
    head = tx.execute(f"{select_point} ORDER BY position LIMIT ?", (session_id, wanted))
    rows = [tuple(row) for row in head]
    if not rows:
        return []
    if count == len(rows):
        samples = set(rows[:: -(-count // points)])
    else:
        query, first = f"{select_point} AND position >= ? ORDER BY position LIMIT 1", rows[0][0]
        positions = (first + (last - first) * step // points for step in range(points + 1))
        samples = {tuple(r) for at in positions for r in tx.execute(query, (session_id, at))}
    query = f"{select_point} ORDER BY position DESC, id DESC LIMIT 1"
    samples.update(map(tuple, tx.execute(query, (session_id,))))
    events: dict[Kind, Any] = {"summary": "compaction", "checkpoint": "checkpoint"}
    for kind in events:
        query = f"{select_point} AND kind = ? ORDER BY position DESC LIMIT ?"
        samples.update(map(tuple, tx.execute(query, (session_id, kind, points))))
    series = [
        TokenPoint(ts, then_live, then_cut, events.get(kind))
        for _, _, ts, then_live, then_cut, kind in sorted(samples)
    ]
    now = TokenPoint(max(active_at, series[-1].ts), live, total - live)
    query = "SELECT ts FROM cuts WHERE session_id = ? ORDER BY id DESC LIMIT 1"
    for (cut_at,) in tx.execute(query, (session_id,)):
        if cut_at >= series[-1].ts and now.cut_tokens > series[-1].cut_tokens:
            now = now._replace(ts=cut_at, event="prune")
    return [*series, now]


def decode_ranges(stored: str | None) -> tuple[Span, ...] | None:
    return None if stored is None else tuple((start, end) for start, end in json.loads(stored))


def _message(row: Sequence[Any]) -> Message:
    *plain, failed, fixed, cut_id, cut_rule, ranges = row
    outcome = (None if failed is None else bool(failed), bool(fixed))
    return Message._make((*plain, *outcome, cut_id, cut_rule, decode_ranges(ranges)))


def insert(
    tx: Connection,
    message: Message,
    *,
    now: float,
    source_key: str | None = None,
    noise_tokens: int = 0,
    digest: int | None = None,
    attempt: int | None = None,
) -> Message:
    cursor = tx.execute(
        "INSERT INTO messages (project_id, session_id, public_id, position, ts, kind, tool,"
        " call_id, action, target, command, failed, status, rule, tokens, live_tokens, content,"
        " stored_at, source_key, noise_tokens, digest, attempt, session_tokens,"
        " session_live_tokens)"
        " VALUES ((SELECT project_id FROM sessions WHERE id = ?1), ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8,"
        " ?9, ?10, ?11, ?12, ?13, ?14, ?14, ?15, ?16, ?17, ?18, ?19, ?20,"
        " (SELECT tokens + ?14 FROM sessions WHERE id = ?1),"
        " (SELECT live_tokens + ?14 FROM sessions WHERE id = ?1))",
        (
            message.session_id,
            message.public_id,
            message.position,
            message.ts,
            message.kind,
            message.tool,
            message.call_id,
            message.action,
            message.target,
            message.command,
            message.failed,
            message.status,
            message.rule,
            message.tokens,
            message.content,
            now,
            source_key,
            noise_tokens,
            digest,
            attempt,
        ),
    )
    return message._replace(id=cursor.lastrowid or 0)


def insert_checkpoint(
    tx: Connection, message_id: int, name: str, named_by: str | None, *, extracted: bool
) -> None:
    tx.execute(
        "INSERT INTO checkpoints VALUES (?, ?, ?, ?)", (message_id, name, named_by, extracted)
    )


def was_erased(tx: Connection, project_id: int, source_key: str) -> bool:
    query = "SELECT 1 FROM erased_sources WHERE project_id = ? AND source_key = ?"
    return tx.execute(query, (project_id, source_key)).fetchone() is not None


def position_before(tx: Connection, session_id: int, limit: int) -> int:
    query = "SELECT max(position) FROM messages WHERE session_id = ? AND position < ?"
    return int(tx.execute(query, (session_id, limit)).fetchone()[0] or 0)


def set_status(
    tx: Connection, message_id: int, status: Status, rule: str | None, noise_tokens: int
) -> None:
    tx.execute(
        "UPDATE messages SET status = ?, rule = ?, noise_tokens = ? WHERE id = ?",
        (status, rule, noise_tokens, message_id),
    )


def end_of_turn(tx: Connection, prompt: Message) -> int:
    """Return the position of the next prompt, or else one past every message."""
    (following,) = tx.execute(
        "SELECT min(position) FROM messages"
        " WHERE session_id = ? AND kind = 'prompt' AND action = '' AND position > ?",
        (prompt.session_id, prompt.position),
    ).fetchone()
    return int(following or LAST[0])


def set_undone(tx: Connection, prompt: Message, *, with_work: bool) -> None:
    """Mark a prompt as undone, and `with_work` all that follows it up to the next prompt."""
    end = end_of_turn(tx, prompt) if with_work else prompt.position + 1
    tx.execute(
        "UPDATE messages SET status = 'live', rule = ?1, noise_tokens = 0 WHERE session_id = ?2"
        " AND position >= ?3 AND position < ?4 AND kind != 'checkpoint' AND rule IS NOT ?1",
        (UNDONE, prompt.session_id, prompt.position, end),
    )


def set_failed(tx: Connection, message_id: int, failed: bool) -> None:
    tx.execute("UPDATE messages SET failed = ?, fixed = 0 WHERE id = ?", (failed, message_id))


def set_fixed(tx: Connection, message_id: int) -> None:
    tx.execute("UPDATE messages SET fixed = 1 WHERE id = ?", (message_id,))


def latest_copy(tx: Connection, message: Message, digest: int) -> Message | None:
    """The newest other message with the same digest."""
    where = "m.session_id = :session AND m.digest = :digest AND m.id != :id"
    values = {"session": message.session_id, "digest": digest, "id": message.id}
    return next(select(tx, f"{where} ORDER BY m.position DESC LIMIT 1", None, **values), None)


def reads_before(tx: Connection, message: Message, path: str) -> list[Message]:
    where = (
        "m.session_id = :session AND m.kind = 'result' AND m.action = 'read' AND m.target = :path"
        f" AND {_UNJUDGED} AND m.position < :position LIMIT {_MOST_AT_ONCE}"
    )
    return list(select(tx, where, session=message.session_id, path=path, position=message.position))


def failures_before(tx: Connection, message: Message, attempt: int) -> list[Message]:
    where = (
        "m.session_id = :session AND m.attempt = :attempt AND m.failed = 1 AND m.fixed = 0"
        " AND m.position < :position"
    )
    values = {"session": message.session_id, "attempt": attempt, "position": message.position}
    return list(select(tx, where, None, **values))


def succeeded_after(tx: Connection, message: Message, attempt: int) -> bool:
    row = tx.execute(
        "SELECT 1 FROM messages WHERE session_id = ? AND attempt = ? AND failed = 0 AND fixed = 0"
        " AND position > ?",
        (message.session_id, attempt, message.position),
    ).fetchone()
    return row is not None


def result_leaving_window(
    tx: Connection, session_id: int, window: int
) -> tuple[int, int, int] | None:
    """Id, position and tokens of the newest result that has `window` results after it."""
    row = tx.execute(
        "SELECT id, position, tokens FROM messages WHERE session_id = ? AND kind = 'result'"
        " ORDER BY position DESC, id DESC LIMIT 1 OFFSET ?",
        (session_id, window),
    ).fetchone()
    return row and (row[0], row[1], row[2])
