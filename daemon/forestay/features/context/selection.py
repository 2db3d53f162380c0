"""Takes the pieces of text that add the most per byte, until a budget is spent."""

import heapq
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from forestay.base.text import byte_length
from forestay.features.context.model import Span

# A shorter scrap is hard to understand out of its place.
MIN_PASSAGE = 164
# A scrap tells how a name is spelt. The rest of its worth is still there for a passage to take.
_IN_A_SCRAP = 0.5


class Source(NamedTuple):
    text: str
    weight: float = 1.0
    """How likely it is to be wanted, beside the other sources."""
    overhead: int = 0
    """Bytes that it costs to show any of it, such as a label."""
    trim_overhead: int = 0
    """Bytes that it costs on top while some of it is missing."""
    wording: float = 1.0
    """How much its exact lines matter, beside the names in them."""
    is_reply: bool = False
    """Whether it ends a turn, so that a question would look unanswered without its opening."""


@dataclass(slots=True)
class Piece:
    """A span of a source. Pieces may overlap, and what two of them share is paid for once."""

    source: int
    start: int
    end: int
    size: int
    names: tuple[str, ...]
    lines: tuple[str, ...]
    line_factor: float = 0.0
    own_worth: float = 0.0
    """What each byte is worth whatever else is taken."""


class Selection:
    """The pieces taken so far.

    `names` and `lines` give each fact's worth, which falls to 0 once a passage shows it.
    """

    def __init__(
        self, sources: Sequence[Source], names: dict[str, float], lines: dict[str, float], gap: int
    ) -> None:
        self._sources, self._names, self._lines, self._gap = sources, names, lines, gap
        self._in_scraps: set[str] = set()
        self._missing = [byte_length(source.text) for source in sources]
        # For each source, the start and the end of each run that was taken, in order.
        self._edges: list[list[int]] = [[] for _ in sources]

    def cover(self, names: Iterable[str], lines: Iterable[str]) -> None:
        self._names.update(dict.fromkeys(names, 0.0))
        self._lines.update(dict.fromkeys(lines, 0.0))

    def fill(self, pieces: Sequence[Piece], budget: int, spare: int) -> tuple[int, list[Piece]]:
        """Take the best pieces that fit. `pieces` are in the order of their starts.

        Gives the budget that is left, and about `spare` bytes of the best that did not fit.
        """
        runners_up = []
        waiting = set(range(len(pieces)))
        queue = sorted(self._rank(piece, at) for at, piece in enumerate(pieces))
        while queue:
            if (at := -heapq.heappop(queue)[1]) not in waiting:
                continue
            # Worth only falls as more is taken, so a rank is worked out again only at the top.
            piece = pieces[at]
            rank = self._rank(piece, at)
            if queue and rank > queue[0]:
                heapq.heappush(queue, rank)
                continue
            waiting.remove(at)
            if (cost := rank[2]) <= budget:
                budget -= cost
                self._take(piece)
                for other in waiting.intersection(_touching(pieces, at)):  # Now cheaper.
                    heapq.heappush(queue, self._rank(pieces[other], other))
            elif spare > 0:
                spare -= piece.size
                runners_up.append(piece)
            else:
                break
        return budget, runners_up

    def spans(self) -> list[list[Span]]:
        """List what was taken of each source. A gap no longer than its mark is closed."""
        chosen = []
        for source, edges in zip(self._sources, self._edges, strict=True):
            spans: list[Span] = []
            for start, end in zip(edges[::2], edges[1::2], strict=True):
                since = spans[-1][1] if spans else 0
                if start - since <= self._gap >= byte_length(source.text[since:start]):
                    spans[-1:] = [(spans[-1][0] if spans else 0, end)]
                else:
                    spans.append((start, end))
            chosen.append(spans)
        return chosen

    def _rank(self, piece: Piece, at: int) -> tuple[float, int, int]:
        """Rank a piece: the lowest is best, and of two equals the later. Its cost comes last."""
        size, cost, is_passage = self._price(piece)
        if is_passage:
            worth = sum(map(self._names.__getitem__, piece.names))
        else:
            unseen = (name for name in piece.names if name not in self._in_scraps)
            worth = _IN_A_SCRAP * sum(map(self._names.__getitem__, unseen))
        if piece.lines:
            worth += piece.line_factor * sum(map(self._lines.__getitem__, piece.lines))
        return -(worth + piece.own_worth * size) / (cost if cost > 0 else 1), -at, cost

    def _price(self, piece: Piece) -> tuple[int, int, bool]:
        """The bytes that it adds, what they cost, and whether it would be part of a passage."""
        source, edges = self._sources[piece.source], self._edges[piece.source]
        size, start, end = piece.size, piece.start, piece.end
        if not edges:
            whole = size == self._missing[piece.source]
            trimming = 0 if whole else source.trim_overhead + self._gap
            return size, size + source.overhead + trimming, whole or end - start >= MIN_PASSAGE
        first, last = _met(edges, piece)
        cost = self._gap
        for at in range(first, last, 2):
            left, right = edges[at], edges[at + 1]
            if left < piece.end and right > piece.start:
                size -= byte_length(source.text[max(left, piece.start) : min(right, piece.end)])
            start, end, cost = min(start, left), max(end, right), cost - self._gap
        if size and size == self._missing[piece.source]:
            cost -= source.trim_overhead + self._gap
        return size, size + cost, end - start >= MIN_PASSAGE

    def _take(self, piece: Piece) -> None:
        size, _, is_passage = self._price(piece)
        self._missing[piece.source] -= size
        edges = self._edges[piece.source]
        first, last = _met(edges, piece)
        joined = [piece.start, piece.end, *edges[first:last]]
        edges[first:last] = min(joined), max(joined)
        self.cover(piece.names if is_passage else (), piece.lines)
        if not is_passage:
            for name in set(piece.names) - self._in_scraps:
                self._names[name] *= 1 - _IN_A_SCRAP
            self._in_scraps.update(piece.names)


def _met(edges: list[int], piece: Piece) -> tuple[int, int]:
    """The slice of `edges` with the runs that the piece overlaps or touches."""
    first, last = bisect_left(edges, piece.start), bisect_right(edges, piece.end)
    return first - first % 2, last + last % 2


def _touching(pieces: Sequence[Piece], at: int) -> Iterator[int]:
    piece = pieces[at]
    for others in (range(at - 1, -1, -1), range(at + 1, len(pieces))):
        for other in others:
            near = pieces[other]
            distance = max(near.start - piece.end, piece.start - near.end)
            if near.source != piece.source or distance >= MIN_PASSAGE:
                break
            if distance <= 0:
                yield other
