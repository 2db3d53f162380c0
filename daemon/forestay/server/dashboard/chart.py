"""The geometry of a session's token chart, in a box of 1000 by 100."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from forestay.base.settings import MINUTE
from forestay.features.context.model import TokenPoint

WIDTH, HEIGHT = 1000, 100

# A session that is resumed after a weekend would be two cliffs with a plain between them.
_LONGEST_GAP = 5 * MINUTE
# Messages that share a time, as in a transcript with no clock, still need room.
_SHORTEST_GAP = 1.0
_SAME_COMPACTION = 5 * MINUTE
_HEADROOM = 1.03
_MARGIN = 12
_AFTER_A_PRUNE = 1.06


class Mark(NamedTuple):
    x: float
    kind: str
    ts: float


class Chart(NamedTuple):
    """A chart ready to draw. `live` and `total` are the SVG point lists of its two areas."""

    live: str
    total: str
    marks: list[Mark]
    peak: int
    start: float
    end: float
    ends_in_prune: bool


def draw(points: Sequence[TokenPoint], compactions: Sequence[float] = ()) -> Chart | None:
    """Lay out a chart. `compactions` are times from hooks, which fire even with no summary."""
    if len(points) < 2:
        return None
    gaps = (min(max(b.ts - a.ts, _SHORTEST_GAP), _LONGEST_GAP) for a, b in pairwise(points))
    offsets = list(accumulate(gaps, initial=0.0))
    # A prune that came after the last message needs room to show its drop.
    width = offsets[-1] * (_AFTER_A_PRUNE if points[-1].event == "prune" else 1)
    xs = [round(_MARGIN + (WIDTH - 2 * _MARGIN) * offset / width, 1) for offset in offsets]
    totals = [point.live_tokens + point.cut_tokens for point in points]
    peak = max(totals)

    def line(values: Sequence[int]) -> str:
        """Draw a line in steps, since a size holds until the next message or prune."""
        ys = (round(HEIGHT * (1 - value / (max(peak, 1) * _HEADROOM)), 1) for value in (0, *values))
        steps = zip(pairwise([0, *xs, WIDTH]), ys, strict=True)
        return " ".join(f"{left},{y} {right},{y}" for (left, right), y in steps)

    marks = [Mark(x, p.event, p.ts) for x, p in zip(xs, points, strict=True) if p.event]
    stored = [mark.ts for mark in marks if mark.kind == "compaction"]
    times = [point.ts for point in points]
    marks += [
        Mark(xs[max(bisect_right(times, at) - 1, 0)], "compaction", at)
        for at in compactions
        if all(abs(at - other) > _SAME_COMPACTION for other in stored)
    ]
    live = line([point.live_tokens for point in points])
    return Chart(live, line(totals), marks, peak, times[0], times[-1], points[-1].event == "prune")
