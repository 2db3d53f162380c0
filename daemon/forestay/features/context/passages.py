"""Chooses the verbatim passages that say the most for their size.

Texts are split into runs of whole lines. A passage is worth the names and the lines in it that
nothing chosen so far shows, and the best one per byte is taken until the budget is spent.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate

from forestay.base.text import byte_length
from forestay.features.context import worth
from forestay.features.context.identifiers import NameFinder
from forestay.features.context.model import Span
from forestay.features.context.selection import MIN_PASSAGE, Piece, Selection, Source

# A long session is split more coarsely, which keeps the work down, and its budget is large.
_MOST_PASSAGES, _COARSEST = 2000, 3 * MIN_PASSAGE
# Beyond its likeliest text it is only skimmed: for names, in longer passages.
_READ_CLOSELY, _SKIMMED = 200_000, 10 * MIN_PASSAGE
_LONGEST_LINE = 4 * MIN_PASSAGE
_LINE = re.compile(r".*\n|.+")

# What each is worth in all, where all the names together are worth 1.
_LINES = 0.6
_ON_TOPIC = 0.05
_PLAIN_TEXT = 0.1
# The opening of a reply is worth this many times as much as other plain text.
_REPLY = 20
# The last of a budget goes to the passages that just missed it, cut again line by line.
_BY_THE_LINE, _MOST_BY_THE_LINE = 0.5, 16_000
_RUNNERS_UP_PER_BYTE = 4
# That is slow work, and past this many bytes a budget gains ever less by it.
_AMPLE = 56_000
# How much that no longer fits is looked at, in the hope of something smaller that does.
_LOOK_AHEAD = 40 * MIN_PASSAGE


def choose(
    sources: Sequence[Source],
    budget_bytes: int,
    *,
    shown: str = "",
    focus: str = "",
    gap: int = 6,
) -> list[list[Span]]:
    """For each source, the spans to keep, in order. The same input gives the same choice.

    What `shown` holds is worth nothing more. Passages that bear on `focus` are favoured. Each
    span of a trimmed source costs `gap` bytes, for the mark that says that text is missing.
    """
    finder = NameFinder()
    pieces, texts = [], []
    size = min(sum(len(source.text) for source in sources) // _MOST_PASSAGES, _COARSEST)
    likeliest = _likeliest(sources)
    for at, source in enumerate(sources):
        closely = at in likeliest
        for start, end in split(source.text, max(size, MIN_PASSAGE) if closely else _SKIMMED):
            texts.append(text := source.text[start:end])
            wording = worth.lines_in(text) if closely else ()
            pieces.append(Piece(at, start, end, byte_length(text), finder.names(text), wording))
    _weigh(sources, pieces, worth.relevance(texts, focus))

    weighed = [(piece, sources[piece.source]) for piece in pieces]
    names = worth.name_worths((p.names, s.weight) for p, s in weighed)
    lines = worth.line_worths((p.lines, s.weight * s.wording) for p, s in weighed)
    selection = Selection(sources, names, lines, gap)
    selection.cover(finder.names(shown), worth.lines_in(shown))

    reserve = _by_the_line(budget_bytes)
    spare = max(reserve * _RUNNERS_UP_PER_BYTE, _LOOK_AHEAD)
    left, runners_up = selection.fill(pieces, budget_bytes - reserve, spare)
    parts = [
        part
        for stretch in _stretches(runners_up)
        for part in _recut(stretch, sources[stretch[0].source].text, finder)
    ]
    selection.fill(parts, left + reserve, _LOOK_AHEAD)
    return selection.spans()


def split(text: str, size: int = MIN_PASSAGE) -> Iterator[Span]:
    """Split a text into runs of whole lines. Only a very long line is broken, at a space."""
    start, length = 0, len(text)
    while start < length:
        least = start + size
        end = text.find("\n", least, least + _LONGEST_LINE) + 1
        if not end and length - least > _LONGEST_LINE:
            end = text.find(" ", least + MIN_PASSAGE, least + _LONGEST_LINE) + 1
            end = end or least + _LONGEST_LINE
        if not end or length - end < MIN_PASSAGE:
            end = length
        yield start, end
        start = end


def _likeliest(sources: Sequence[Source]) -> set[int]:
    """The sources whose exact lines matter most, up to `_READ_CLOSELY` characters."""
    order = sorted(range(len(sources)), key=lambda at: -sources[at].weight * sources[at].wording)
    before = accumulate((len(sources[at].text) for at in order), initial=0)
    return {at for at, read in zip(order, before, strict=False) if read < _READ_CLOSELY}


def _by_the_line(budget: int) -> int:
    return int(min(budget * _BY_THE_LINE, _MOST_BY_THE_LINE * _AMPLE / max(budget, _AMPLE)))


def _weigh(sources: Sequence[Source], pieces: list[Piece], relevances: list[float]) -> None:
    # Cubed, so that the few passages that are clearly on topic get nearly all of that share.
    topical = _ON_TOPIC / (sum(relevance**3 for relevance in relevances) or 1)
    plain = _PLAIN_TEXT / (sum(sources[p.source].weight * p.size for p in pieces) or 1)
    for piece, relevance in zip(pieces, relevances, strict=True):
        source = sources[piece.source]
        weight = source.weight * (_REPLY if source.is_reply and not piece.start else 1)
        piece.own_worth = topical * relevance**3 / piece.size + plain * weight
        piece.line_factor = _LINES * (1 + relevance)


def _stretches(pieces: list[Piece]) -> list[list[Piece]]:
    """Group the pieces that follow each other without a gap, in the order of the text."""
    found: list[list[Piece]] = []
    for piece in sorted(pieces, key=lambda piece: (piece.source, piece.start)):
        if not found or (found[-1][-1].source, found[-1][-1].end) != (piece.source, piece.start):
            found.append([])
        found[-1].append(piece)
    return found


def _recut(stretch: list[Piece], text: str, finder: NameFinder) -> Iterator[Piece]:
    """Offer each line that tells something, alone and as the start of the shortest passage."""
    if len(text) < MIN_PASSAGE:
        yield from stretch
        return
    lines = [
        Piece(
            passage.source,
            *line.span(),
            byte_length(line[0]),
            finder.names(line[0]),
            worth.lines_in(line[0]),
            passage.line_factor,
            passage.own_worth,
        )
        for passage in stretch
        for line in _LINE.finditer(text, passage.start, passage.end)
    ]
    ends = [line.end for line in lines]
    for at, first in enumerate(lines):
        if first.names or first.lines:
            yield first
            last = bisect_left(ends, first.start + MIN_PASSAGE)
            if at < last < len(lines):
                yield _joined(lines[at : last + 1])


def _joined(run: list[Piece]) -> Piece:
    first = run[0]
    return Piece(
        first.source,
        first.start,
        run[-1].end,
        sum(piece.size for piece in run),
        tuple(dict.fromkeys(name for piece in run for name in piece.names)),
        tuple(dict.fromkeys(line for piece in run for line in piece.lines)),
        first.line_factor,
        first.own_worth,
    )
