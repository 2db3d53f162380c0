"""Rows of `cuts`: the audit log. A message has at most one cut in force."""

from collections.abc import Sequence
from sqlite3 import Connection

from forestay.base.ids import new_id
from forestay.base.text import compact_json
from forestay.features.context.model import Cut, CutState, Message, NewCut

EXCERPT_CHARS = 600

_START, _END = "json_extract(value, '$[0]')", "json_extract(value, '$[1]')"
_TRIMMED_TEXT = f"""
    SELECT group_concat(
        rtrim(substr(m.content, 1 + {_START}, min({_END} - {_START}, {EXCERPT_CHARS})), char(10)),
        char(10) || '[…]' || char(10))
    FROM json_each(c.ranges) WHERE key < 8"""
_SELECT = f"""
    SELECT c.id, c.public_id, s.public_id, m.public_id, c.rule, c.reason, c.ts, c.state, c.tokens,
           c.ranges IS NOT NULL, m.kind, m.tool,
           substr(iif(c.ranges IS NULL, m.content, ({_TRIMMED_TEXT})), 1, {EXCERPT_CHARS})
    FROM cuts c
    CROSS JOIN messages m ON m.id = c.message_id
    CROSS JOIN sessions s ON s.id = c.session_id"""


def apply(tx: Connection, project_id: int, cuts: Sequence[NewCut], now: float) -> list[str]:
    """Put each cut in force, in place of its message's last one. Returns their public ids."""
    public_ids = [new_id("cut") for _ in cuts]
    rows = [
        (cut.message.id, public_id, cut.rule, cut.reason, cut.live_tokens, cut.ranges)
        for public_id, cut in zip(public_ids, cuts, strict=True)
    ]
    (last_id,) = tx.execute("SELECT coalesce(max(id), 0) FROM cuts").fetchone()
    _retire(tx, [cut.message for cut in cuts if cut.message.cut_id], "replaced")
    tx.execute(
        "INSERT INTO cuts (project_id, session_id, message_id, public_id, rule, reason, ts, state,"
        " tokens, ranges) SELECT ?, m.session_id, m.id, json_extract(value, '$[1]'),"
        " json_extract(value, '$[2]'), json_extract(value, '$[3]'), ?, 'active',"
        " m.tokens - json_extract(value, '$[4]'), json_extract(value, '$[5]')"
        " FROM json_each(?) CROSS JOIN messages m ON m.id = json_extract(value, '$[0]')",
        (project_id, now, compact_json(rows)),
    )
    tx.execute(
        "UPDATE messages SET cut_id = c.id, live_tokens = messages.tokens - c.tokens,"
        " noise_tokens = 0 FROM cuts c WHERE c.id > ? AND messages.id = c.message_id",
        (last_id,),
    )
    return public_ids


def lift(tx: Connection, message: Message, state: CutState) -> None:
    """Make the whole message live again."""
    _retire(tx, [message], state)
    tx.execute(
        "UPDATE messages SET cut_id = NULL, live_tokens = tokens WHERE id = ?", (message.id,)
    )


def find(tx: Connection, project_id: int, public_id: str) -> Cut | None:
    query = f"{_SELECT} WHERE c.project_id = ? AND c.public_id = ?"
    row = tx.execute(query, (project_id, public_id)).fetchone()
    return row and Cut._make(row)


def was_purged(tx: Connection, project_id: int, public_id: str) -> bool:
    query = "SELECT 1 FROM purged_cuts WHERE project_id = ? AND public_id = ?"
    return tx.execute(query, (project_id, public_id)).fetchone() is not None


def newest(
    tx: Connection,
    project_id: int,
    limit: int,
    *,
    session_id: int | None = None,
    rule: str | None = None,
    state: CutState | None = "active",
    before: int | None = None,
) -> list[Cut]:
    """List cuts, newest first. For the next page, pass the last one's `id` as `before`.

    A session's cuts include those of its subagents.
    """
    # With one session, its index gives the order. With several, they have to be sorted.
    has_subagents = tx.execute("SELECT 1 FROM sessions WHERE parent_id = ?", (session_id,))
    family = "IN (SELECT id FROM sessions WHERE ? IN (id, parent_id))"
    filters = {
        "c.project_id = ?": None if session_id else project_id,
        f"c.session_id {family if has_subagents.fetchone() else '= ?'}": session_id,
        "c.rule = ?": rule,
        "c.state = ?": state,
        "c.id < ?": before,
    }
    given = {condition: value for condition, value in filters.items() if value is not None}
    query = f"{_SELECT} WHERE {' AND '.join(given)} ORDER BY c.id DESC LIMIT ?"
    return [Cut._make(row) for row in tx.execute(query, (*given.values(), limit))]


def _retire(tx: Connection, covered: Sequence[Message], state: CutState) -> None:
    tx.execute(
        "UPDATE cuts SET state = ? WHERE id IN"
        " (SELECT m.cut_id FROM json_each(?) wanted CROSS JOIN messages m ON m.id = wanted.value)",
        (state, compact_json([message.id for message in covered])),
    )
