"""Asks the full-text index which entries match, and how well.

Long lists come back as one JSON value, since Python pays dearly for each row.
"""

import json
from collections.abc import Collection, Sequence
from sqlite3 import Connection

from forestay.base.text import compact_json
from forestay.features.search.entries import (
    EVERYTHING,
    KIND_MASK,
    PROJECT_SHIFT,
    ROW_MASK,
    TIER_MASK,
    TIER_SHIFT,
    VOICE_SHIFT,
)
from forestay.features.search.model import SPEAKERS, Filters

# Scores travel as whole numbers, which SQLite prints faster.
_SCALE = 1e12


class Matcher:
    """Runs FTS5 expressions under one search's filters, which it applies to messages only.

    A "row" here is a row of the index: an entry's id with its tier.
    """

    def __init__(self, tx: Connection, filters: Filters) -> None:
        self._tx = tx
        self._values = _values(filters)
        self._from = (
            "FROM search_index WHERE search_index MATCH :match"
            f" AND rowid BETWEEN :first AND :last {_condition(filters, 'search_index.rowid')}"
        )
        within_project = f"rowid & {(1 << PROJECT_SHIFT) - 1}"
        self._order = within_project if filters.span == EVERYTHING else "rowid"

    def count(self, match: str, limit: int) -> int:
        query = f"SELECT count(*) FROM (SELECT 1 {self._from} LIMIT {limit})"
        return int(self._one(query, match)[0])

    def likeliest(self, match: str, limit: int) -> list[int]:
        """List the matching rows of the best tiers, without the cost of scoring them."""
        rows = f"SELECT rowid AS row {self._from} ORDER BY {self._order} DESC LIMIT {limit}"
        return list(json.loads(self._one(f"SELECT json_group_array(row) FROM ({rows})", match)[0]))

    def scores(self, match: str, among: Collection[int] | None = None) -> dict[int, float]:
        """Give the BM25 score of every matching row, or of those among some rows."""
        first = min(among) if among else self._values["first"]
        chosen = "" if among is None else "AND +rowid IN (SELECT value FROM json_each(:among))"
        query = (
            "WITH scored AS MATERIALIZED (SELECT rowid AS row,"
            f" CAST(-bm25(search_index) * {_SCALE} AS INTEGER) AS score {self._from} {chosen})"
            " SELECT json_group_array(row), json_group_array(score) FROM scored"
        )
        rows, scores = map(
            json.loads, self._one(query, match, among=_listed(among or ()), first=first)
        )
        return {row: score / _SCALE for row, score in zip(rows, scores, strict=True)}

    def _one(self, query: str, match: str, **more: object) -> Sequence[str]:
        return tuple(self._tx.execute(query, {"match": match, **self._values, **more}).fetchone())


def admitted_prose(tx: Connection, filters: Filters) -> list[int]:
    """List the entries with vectors that the filters leave, and all records."""
    row = f"(e.id | (e.tier << {TIER_SHIFT}))"
    query = (
        "SELECT json_group_array(id) FROM search_entries e WHERE id BETWEEN :first AND :last"
        f" AND embedded {_condition(filters, row)}"
    )
    return list(json.loads(tx.execute(query, _values(filters)).fetchone()[0]))


def digests(tx: Connection, entries: Collection[int]) -> dict[int, int]:
    query = (
        "SELECT json_group_array(e.id), json_group_array(e.digest)"
        " FROM json_each(?) wanted CROSS JOIN search_entries e ON e.id = wanted.value"
    )
    ids, found = map(json.loads, tx.execute(query, (_listed(entries),)).fetchone())
    return dict(zip(ids, found, strict=True))


def message_count(tx: Connection, filters: Filters) -> int:
    query = "SELECT total(messages) FROM sessions WHERE project_id BETWEEN ? AND ?"
    return int(tx.execute(query, [end >> PROJECT_SHIFT for end in filters.span]).fetchone()[0])


def entry_of(row: int) -> int:
    return row & ~TIER_MASK


def _condition(filters: Filters, row: str) -> str:
    voices = ", ".join(str(int(voice)) for voice, who in SPEAKERS.items() if who == filters.speaker)
    on_message = {
        "m.ts >= :since": filters.since,
        "m.session_id IN (SELECT value FROM json_each(:sessions))": filters.sessions,
        "m.session_id IN (SELECT id FROM sessions WHERE client = :editor)": filters.editor,
    }
    conditions = [f"({row} >> {VOICE_SHIFT}) & 3 IN ({voices})"] if voices else []
    if filters.sessions:  # Spares most rows of other sessions the look-up below.
        ids = "FROM messages WHERE session_id IN (SELECT value FROM json_each(:sessions))"
        conditions.append(
            f"{row} & {ROW_MASK} BETWEEN (SELECT min(id) {ids}) AND (SELECT max(id) {ids})"
        )
    if given := [f"+{sql}" for sql, value in on_message.items() if value is not None]:
        message = f"SELECT 1 FROM messages m WHERE m.id = {row} & {ROW_MASK}"
        conditions.append(f"EXISTS ({message} AND {' AND '.join(given)})")
    return f"AND ({row} & {KIND_MASK} OR {' AND '.join(conditions)})" if conditions else ""


def _values(filters: Filters) -> dict[str, object]:
    sessions = _listed(filters.sessions or ())
    return filters._asdict() | filters.span._asdict() | {"sessions": sessions}


def _listed(numbers: Collection[int]) -> str:
    return compact_json(list(numbers))
