"""Stores passages' vectors, and finds the nearest. Only search by meaning imports this.

Memory holds only the sign of each dimension, which is enough to draw up a shortlist. The shortlist
is then ranked by the stored vectors, so what has been erased is never found.
"""

import json
import threading
from collections.abc import Sequence
from sqlite3 import Connection
from typing import NamedTuple

import numpy

from forestay.features.search import index, matches
from forestay.features.search.model import Filters

_LONGLIST, _SHORTLIST = 4000, 600
_HITS = 50
_LEAST_SIMILARITY = 0.25
# A few words are close to many questions and answer none, so a full passage gets a head start.
_LENGTH_BONUS, _FULL_LENGTH = 0.1, 300
_ROWS_PER_LOAD = 10_000
_WAITING = "search_entries e INDEXED BY search_unembedded"
_IS_WAITING = "e.tier >= 4 AND NOT e.embedded"


class Waiting(NamedTuple):
    entry: int
    digest: int
    text: str


class Passage(NamedTuple):
    start: int
    length: int
    vector: numpy.ndarray


def use_model(tx: Connection, fingerprint: str) -> None:
    """Discard the vectors if another model made them."""
    if not tx.execute(
        "SELECT 1 FROM search_model WHERE fingerprint = ?", (fingerprint,)
    ).fetchone():
        tx.execute("DELETE FROM search_vectors")
        tx.execute("UPDATE search_entries SET embedded = 0 WHERE embedded")
        tx.execute("DELETE FROM search_model")
        tx.execute("INSERT INTO search_model VALUES (?)", (fingerprint,))


def count_waiting(tx: Connection, first: int, last: int) -> int:
    query = f"SELECT count(*) FROM {_WAITING} WHERE {_IS_WAITING} AND e.id BETWEEN ? AND ?"
    return int(tx.execute(query, (first, last)).fetchone()[0])


def waiting(tx: Connection, first: int, last: int, limit: int) -> list[Waiting]:
    """List prose that has no vectors yet: records, and then the newest messages."""
    query = (
        f"SELECT e.id, e.digest, {index.TEXT} FROM {_WAITING} {index.WITH_MESSAGE}"
        f" WHERE {_IS_WAITING} AND e.id BETWEEN ? AND ? ORDER BY e.id DESC LIMIT ?"
    )
    return [Waiting(*row) for row in tx.execute(query, (first, last, limit))]


def store(tx: Connection, embedded: Sequence[tuple[Waiting, list[Passage]]]) -> None:
    """Store vectors, unless their text has been erased or changed since it was read."""
    for (entry, digest, _), passages in embedded:
        mark = "UPDATE search_entries SET embedded = 1 WHERE id = ? AND digest = ? AND NOT embedded"
        if tx.execute(mark, (entry, digest)).rowcount:
            tx.executemany(
                "INSERT INTO search_vectors VALUES (NULL, ?, ?, ?, ?, ?)",
                [(entry, start, length, *_packed(vector)) for start, length, vector in passages],
            )


def _packed(vector: numpy.ndarray) -> tuple[bytes, bytes]:
    scaled = numpy.round(vector * 127 / numpy.abs(vector).max()).astype(numpy.int8)
    return _signs(vector), scaled.tobytes()


def _signs(vector: numpy.ndarray) -> bytes:
    """Pack the signs into whole 64-bit words."""
    return bytes(numpy.packbits(numpy.pad(vector > 0, (0, -len(vector) % 64))))


class _Block(NamedTuple):
    ids: numpy.ndarray
    entries: numpy.ndarray
    signs: numpy.ndarray


class Nearest:
    """Finds the entries whose passages are nearest to a vector."""

    def __init__(self) -> None:
        self._blocks: list[_Block] = []
        self._lock = threading.Lock()

    def load(self, tx: Connection) -> list[_Block]:
        """Take in the vectors that were stored since the last call."""
        query = (
            "SELECT json_group_array(id), json_group_array(entry), group_concat(hex(signs), '')"
            " FROM (SELECT * FROM search_vectors WHERE id > ? ORDER BY id LIMIT ?)"
        )
        with self._lock:
            while True:
                last = int(self._blocks[-1].ids.max()) if self._blocks else 0
                ids, entries, signs = tx.execute(query, (last, _ROWS_PER_LOAD)).fetchone()
                if not signs:
                    return list(self._blocks)
                ids, entries = (numpy.array(json.loads(each)) for each in (ids, entries))
                bits = numpy.frombuffer(bytes.fromhex(signs), numpy.uint64).reshape(len(ids), -1)
                block = _Block(ids, entries, bits)
                if self._blocks and len(self._blocks[-1].ids) < _ROWS_PER_LOAD:
                    pairs = zip(self._blocks.pop(), block, strict=True)
                    block = _Block(*map(numpy.concatenate, pairs))
                self._blocks.append(block)

    def find(self, tx: Connection, filters: Filters, wanted: numpy.ndarray) -> dict[int, int]:
        """Map the nearest entries, best first, to the offset of their nearest passage."""
        shortlist = self._shortlist(tx, filters, wanted)
        rows = tx.execute(
            "SELECT v.entry, v.start, v.length, v.vector"
            " FROM json_each(?) chosen CROSS JOIN search_vectors v ON v.id = chosen.value",
            (json.dumps(shortlist),),
        ).fetchall()
        if len(rows) < len(shortlist) * 0.9:  # Much has been erased, so start afresh next time.
            with self._lock:
                self._blocks = []
        if not rows:
            return {}
        entries, starts, lengths, packed = zip(*rows, strict=True)
        stored = numpy.frombuffer(b"".join(packed), numpy.int8).reshape(len(rows), -1)
        stored = stored.astype(numpy.float32)
        similarity = (stored * wanted).sum(axis=1) / numpy.linalg.norm(stored, axis=1)
        bonus = _LENGTH_BONUS * numpy.minimum(numpy.array(lengths) / _FULL_LENGTH, 1)
        found: dict[int, int] = {}
        for at in numpy.argsort(-similarity - bonus, kind="stable"):
            if similarity[at] >= _LEAST_SIMILARITY and len(found) < _HITS:
                found.setdefault(entries[at], starts[at])
        return found

    def _shortlist(self, tx: Connection, filters: Filters, wanted: numpy.ndarray) -> list[int]:
        admitted = numpy.array(matches.admitted_prose(tx, filters)) if filters.are_set else None
        own, blocks, distances = numpy.frombuffer(_signs(wanted), numpy.uint64), [], []
        for block in self.load(tx):
            kept = (block.entries >= filters.span.first) & (block.entries <= filters.span.last)
            if admitted is not None:
                kept &= numpy.isin(block.entries, admitted)
            blocks.append(block if kept.all() else _Block(*(column[kept] for column in block)))
            distances.append(numpy.bitwise_count(blocks[-1].signs ^ own).sum(axis=1))
        if not blocks:
            return []
        # First by how many signs differ, and then by how much the query's dimensions weigh.
        near = _lowest(numpy.concatenate(distances), _LONGLIST)
        ids, _, signs = (numpy.concatenate(column)[near] for column in zip(*blocks, strict=True))
        bits = numpy.unpackbits(signs.view(numpy.uint8), axis=1, count=len(wanted))
        return list(ids[_lowest(-(bits * wanted).sum(axis=1), _SHORTLIST)].tolist())


def _lowest(values: numpy.ndarray, count: int) -> numpy.ndarray:
    """Give the places of the lowest values, in no order."""
    if len(values) <= count:
        return numpy.arange(len(values))
    return numpy.argpartition(values, count)[:count]
