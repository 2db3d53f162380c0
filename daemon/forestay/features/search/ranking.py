"""Ranks the documents that match a query."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator
from sqlite3 import Connection

from forestay.features.search import index
from forestay.features.search.index import IndexRange
from forestay.features.search.model import SearchItem
from forestay.features.search.query import Term
from forestay.features.search.words import fold

_WINDOW = 300
"""How many of a term's matches, the newest, are scored."""
_SPARE_CANDIDATES = 20
_FOR_PRESENCE = 0.6
"""The share of a term's weight that any match earns. BM25 decides the rest."""
_RECORD_BOOST = 1.3
_SPOKEN_BOOST = 1.15
_SPOKEN = ("prompt", "answer", "checkpoint")
_AS_TYPED_BOOST = 0.5
_WHOLE_QUERY_BOOST = 1.5


def best_documents(
    tx: Connection, spans: list[IndexRange], terms: list[Term], query: str, limit: int
) -> list[SearchItem]:
    scores = _term_scores(tx, spans, terms, limit + _SPARE_CANDIDATES)
    whole = fold(query.strip())
    scored = []
    for entry, score in scores.items():
        found = index.item(tx, entry)
        scored.append((score * _boost(found, terms, whole), found.at, entry, found))
    return [found for *_, found in heapq.nlargest(limit, scored)]


def successors_first(tx: Connection, project_id: int, ranked: list[SearchItem]) -> list[SearchItem]:
    """A superseded decision follows the one that stands now, even if only the old one matches."""

    def lineage(found: SearchItem) -> Iterator[SearchItem]:
        latest, seen = found, {found.id}
        while latest.superseded_by and latest.superseded_by not in seen:
            seen.add(latest.superseded_by)
            latest = index.find(tx, project_id, found.kind, latest.superseded_by) or latest
        yield from (latest, found)

    return list({each.id: each for found in ranked for each in lineage(found)}.values())


def _term_scores(
    tx: Connection, spans: list[IndexRange], terms: list[Term], wanted: int
) -> dict[int, float]:
    scores: dict[int, float] = defaultdict(float)
    common: list[tuple[str, float, dict[int, float]]] = []
    for term in terms:
        match, matches = term.match, _matches(tx, spans, term.match)
        if not matches and term.fallback:
            match, matches = term.fallback, _matches(tx, spans, term.fallback)
        if not matches:
            continue
        weight, best = math.log(1 + 2 * _WINDOW / len(matches)), max(matches.values())
        for entry, score in matches.items():
            scores[entry] += weight * (_FOR_PRESENCE + (1 - _FOR_PRESENCE) * score / best)
        if len(matches) >= _WINDOW:
            common.append((match, weight, matches))
    candidates = _best(scores, wanted)
    if len(common) > 1:
        # Words that are each common may be rare together, in an entry older than their windows.
        together = _matches(tx, spans, " AND ".join(match for match, *_ in common))
        candidates |= {entry: scores[entry] for entry in _best(together, wanted)}
    for match, weight, matches in common:
        for entry in candidates.keys() - matches.keys():
            if index.entry_matches(tx, entry, match):
                candidates[entry] += weight * _FOR_PRESENCE
    return _best(candidates, wanted)


def _matches(tx: Connection, spans: list[IndexRange], match: str) -> dict[int, float]:
    found: dict[int, float] = {}
    for span in spans:
        found |= index.newest_matches(tx, span, match, _WINDOW)
    return found


def _best(scores: dict[int, float], count: int) -> dict[int, float]:
    def rank(entry: int) -> tuple[float, int]:
        return scores[entry] * (1 if index.is_message(entry) else _RECORD_BOOST), entry

    return {entry: scores[entry] for entry in heapq.nlargest(count, scores, key=rank)}


def _boost(found: SearchItem, terms: list[Term], whole_query: str) -> float:
    """The index ignores punctuation and word order, so `-rf` as typed beats a bare `rf`."""
    text = fold(found.text)
    boost = 1 + _AS_TYPED_BOOST * sum(term.typed in text for term in terms) / len(terms)
    if len(terms) > 1 and whole_query in text:
        boost *= _WHOLE_QUERY_BOOST
    if found.message_kind is None:
        return boost * _RECORD_BOOST
    return boost * (_SPOKEN_BOOST if found.message_kind in _SPOKEN else 1)
