"""Scores entries by the words that they share with a query, from the index alone."""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import repeat
from sqlite3 import Connection
from typing import NamedTuple

from forestay.features.search.entries import KIND_MASK, TIER_SHIFT
from forestay.features.search.matches import Matcher, entry_of, message_count
from forestay.features.search.model import Filters
from forestay.features.search.query import Term

MOST_SCORED = 4000
"""About how many matches one search scores. Scoring is most of what a common word costs."""
MOST_COUNTED = 10_000

_CANDIDATES = 200
# By tier, each from long to short: tools' text, summaries, agents' words and the user's.
_WEIGHTS = (0.45, 0.5, 0.6, 0.6, *[0.85] * 4, *[1.0] * 8)
# A question is mostly about what was said, while bare words may well be an error message.
_QUESTION_WEIGHTS = (0.3, 0.3, 0.4, 0.4, *_WEIGHTS[4:])
_RECORD_WEIGHT = 1.3
# The floor of BM25+, so that holding one more of the words counts even in a long text.
_FOR_PRESENCE = 0.5
# An answer seldom repeats the question, so a word that only a nearby message has counts a little.
_FROM_NEIGHBOURS, _REACH = 0.3, 4


class Scores(NamedTuple):
    entries: dict[int, float]
    matching: int
    """How many entries match, scored or not, up to one more than `MOST_COUNTED`."""
    rarity: dict[Term, float]
    """The weight of each term that matches anything."""


def score(tx: Connection, filters: Filters, terms: list[Term], *, is_question: bool) -> Scores:
    weights = _QUESTION_WEIGHTS if is_question else _WEIGHTS
    matcher, size = Matcher(tx, filters), message_count(tx, filters)
    counted = sorted(filter(None, (_counted(matcher, term) for term in terms)))
    rarity: dict[Term, float] = {}
    by_term: list[dict[int, float]] = []
    room, common = MOST_SCORED, []
    for count, match, term in counted:
        rarity[term] = math.log(1 + (max(size - count, 0) + 0.5) / (count + 0.5))
        if count > room:
            common.append(match)
            continue
        room -= count
        floor = _FOR_PRESENCE * rarity[term]
        by_term.append({row: bm25 + floor for row, bm25 in matcher.scores(match).items()})
    if by_term:  # BM25 gives a word that is in most messages no weight, at the greatest cost.
        common = [match for match in common if matcher.count(match, size // 2 + 1) <= size // 2]
    if common:
        by_term.append(_common_scores(matcher, common, _weighted_sum(by_term, weights), room))
    rows = _weighted_sum(by_term, weights)
    if len(by_term) > 1:
        _credit_neighbours(rows, by_term, weights)
    any_of = " OR ".join(match for _, match, _ in counted)
    is_whole = sum(count for count, *_ in counted) <= MOST_SCORED
    matching = len(rows) if is_whole else matcher.count(any_of, MOST_COUNTED + 1)
    return Scores({entry_of(row): value for row, value in rows.items()}, matching, rarity)


def _counted(matcher: Matcher, term: Term) -> tuple[int, str, Term] | None:
    for match in filter(None, (term.match, term.fallback)):
        if count := matcher.count(match, MOST_SCORED + 1):
            return count, f"({match})", term
    return None


def _common_scores(
    matcher: Matcher, common: list[str], so_far: dict[int, float], room: int
) -> dict[int, float]:
    """Score the words that have too many matches, in the rows where they are likely to count."""
    any_of, share = " OR ".join(common), max(room // min(len(common), 2), MOST_SCORED // 8)
    rows = {*_best(so_far, 5 * _CANDIDATES), *matcher.likeliest(any_of, share)}
    if len(common) > 1:  # Words that are each common may be rare together.
        rows.update(matcher.likeliest(" AND ".join(common), share))
    return {row: bm25 * (1 + _FOR_PRESENCE) for row, bm25 in matcher.scores(any_of, rows).items()}


def _weighted_sum(by_term: list[dict[int, float]], weights: Sequence[float]) -> dict[int, float]:
    sums: dict[int, float] = defaultdict(float)
    for scores in by_term:
        for row, value in scores.items():
            sums[row] += value
    return {row: value * _weight(row, weights) for row, value in sums.items()}


def _weight(row: int, weights: Sequence[float]) -> float:
    return _RECORD_WEIGHT if row & KIND_MASK else weights[row >> TIER_SHIFT & 15]


def _credit_neighbours(
    rows: dict[int, float], by_term: list[dict[int, float]], weights: Sequence[float]
) -> None:
    messages = [row for row in _best(rows, _CANDIDATES) if not row & KIND_MASK]
    for scores in by_term:
        by_entry = {entry_of(row): value for row, value in scores.items()}
        for row in messages:
            entry = entry_of(row)
            around = range(entry - _REACH, entry + _REACH + 1)
            nearby = max(map(by_entry.get, around, repeat(0.0)))
            rows[row] += _FROM_NEIGHBOURS * (nearby - scores.get(row, 0)) * _weight(row, weights)


def _best(scores: dict[int, float], count: int) -> list[int]:
    return heapq.nlargest(count, scores, key=scores.__getitem__)
