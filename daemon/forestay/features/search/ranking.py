"""Puts what matches a query in its final order, with no text twice."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from sqlite3 import Connection

from forestay.features.search import index, matches, query, scoring
from forestay.features.search.entries import kind_number, project_of
from forestay.features.search.excerpts import densest_part, excerpt
from forestay.features.search.model import Filters, Found, SearchItem
from forestay.features.search.words import fold

DEEPEST = 1000
"""How many hits can be paged through."""

_READ = 50
"""How many of the best are read, to rank them by their text."""
_TOGETHER_BOOST = 0.5
_AS_TYPED_BOOST = 0.3
_WHOLE_QUERY_BOOST = 1.5
_ASIDE_WEIGHT = 0.7
_LEAD_IN_CHARS = 120
# Reciprocal rank fusion. A small constant lets either ranking's best hit into the first few.
_FUSION = 5


class Ranking:
    """The hits of one search. `by_meaning` maps entries, best first, to their best passage."""

    def __init__(
        self, tx: Connection, filters: Filters, text: str, by_meaning: Mapping[int, int]
    ) -> None:
        self._tx, self._filters, self._passages = tx, filters, by_meaning
        self._whole_query = fold(text.strip())
        self._terms = query.parse(text)
        self._scores = scoring.score(tx, filters, self._terms, is_question=query.is_question(text))
        self._digests: dict[int, int] = {}
        self._found: dict[int, Found] = {}
        scores = self._scores.entries
        by_words = self._admitted(_best_first(scores))
        distinct = self._distinct(by_words[: 2 * DEEPEST])
        best = sorted(distinct[:_READ], key=lambda entry: -self._score_by_text(entry))
        best = _fused(best, self._admitted(by_meaning))
        best = self._successors_first(self._with_distinct_excerpts(best))
        self.entries = self._distinct([*best, *distinct[_READ:]])
        unread = self._scores.matching - len(scores) + len(by_words[2 * DEEPEST :])
        self.has_more_than_total = self._scores.matching > scoring.MOST_COUNTED
        self.total = len(self.entries) + unread
        if self.has_more_than_total:
            self.total = scoring.MOST_COUNTED
        del self.entries[DEEPEST:]

    def found(self, entry: int) -> Found:
        if entry not in self._found:
            self._read(entry)
        return self._found[entry]

    def _read(self, entry: int) -> float:
        """Load an entry, and return the share of the query that its excerpt shows."""
        item = index.item(self._tx, entry)
        text = item.text if item.message_kind else item.text.replace("\n", " · ")
        first, share = densest_part(text, self._scores.rarity)
        if share < 0.5:
            first = self._passages.get(entry, first)
        self._found[entry] = Found(entry, item, excerpt(text, first))
        return share

    def _score_by_text(self, entry: int) -> float:
        """The index ignores punctuation and word order, so `-rf` as typed beats a bare `rf`."""
        boost = 1 + _TOGETHER_BOOST * self._read(entry)
        item, terms = self._found[entry].item, self._terms
        text = fold(item.text)
        boost *= 1 + _AS_TYPED_BOOST * sum(term.typed in text for term in terms) / len(terms)
        if len(terms) > 1 and self._whole_query in text:
            boost *= _WHOLE_QUERY_BOOST
        if item.undone or _only_leads_in(item):
            boost *= _ASIDE_WEIGHT
        return self._scores.entries[entry] * boost

    def _admitted(self, entries: Iterable[int]) -> list[int]:
        """Apply the filters to records. The index has applied them to messages."""
        if not self._filters.are_set:
            return list(entries)
        admit = self._filters.admit
        return [e for e in entries if not kind_number(e) or admit(index.item(self._tx, e))]

    def _distinct(self, entries: list[int]) -> list[int]:
        """Keep the first of a project's messages that have the same text, and every record."""
        if unknown := set(entries).difference(self._digests):
            self._digests |= matches.digests(self._tx, unknown)
        firsts: dict[object, int] = {}
        for entry in entries:
            key = entry if kind_number(entry) else (project_of(entry), self._digests[entry])
            firsts.setdefault(key, entry)
        return list(firsts.values())

    def _with_distinct_excerpts(self, entries: list[int]) -> list[int]:
        """Drop what would read as a repeat, such as two fetches of a page that differ elsewhere."""
        firsts: dict[object, int] = {}
        for entry, item, shown in map(self.found, entries):
            # Every project has a copy of the user's own rules.
            owner = None if item.source == "user" else project_of(entry)
            key = entry if item.superseded_by else (owner, shown)
            firsts.setdefault(key, entry)
        return list(firsts.values())

    def _successors_first(self, entries: list[int]) -> list[int]:
        """Lead a superseded decision with the one that stands, even if only the old one matches."""
        return list(dict.fromkeys(each for entry in entries for each in self._lineage(entry)))

    def _lineage(self, entry: int) -> Iterator[int]:
        latest, seen = entry, set[str]()
        item: SearchItem = self.found(entry).item
        while item.superseded_by and item.superseded_by not in seen:
            seen.add(item.superseded_by)
            latest = index.sibling(self._tx, latest, item.superseded_by) or latest
            item = self.found(latest).item
        yield from (latest, entry)


def _only_leads_in(item: SearchItem) -> bool:
    """Tell an agent's line before a tool call, such as "Now I will run the tests:"."""
    is_short_answer = item.message_kind == "answer" and len(item.text) < _LEAD_IN_CHARS
    return is_short_answer and item.text.rstrip().endswith((":", "：", "..."))


def _best_first(scores: dict[int, float]) -> list[int]:
    """Sort by score, and equal ones from the newest."""
    return sorted(sorted(scores, reverse=True), key=scores.__getitem__, reverse=True)


def _fused(*rankings: list[int]) -> list[int]:
    scores: dict[int, float] = defaultdict(float)
    for ranking in rankings:
        for rank, entry in enumerate(ranking, 1):
            scores[entry] += 1 / (_FUSION + rank)
    return sorted(scores, key=lambda entry: -scores[entry])
