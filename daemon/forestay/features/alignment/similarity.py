"""Measures how alike texts are, by their stems and their topics."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from forestay.features.alignment.gist import Gist
from forestay.features.alignment.intent import MAX_LENGTH, Intent
from forestay.features.alignment.words import is_everyday

_TOPIC_WEIGHT = 1.5
_EVERYDAY_WEIGHT = 0.3
MIN_RELEVANCE = 0.5


def relevances(query: Gist, texts: Sequence[Gist]) -> list[float]:
    """Score each text against the query. A stem or topic that many texts have counts for less."""
    stem_counts = Counter(stem for text in texts for stem in text.stems & query.stems)
    topic_counts = Counter(
        name for text in texts for name, sure in text.topics.items() if sure > 0.5
    )
    scores = []
    for text in texts:
        shared = sorted(text.stems & query.stems)
        by_stem = sum(_weight(stem) * stem_counts[stem] ** -0.5 for stem in shared)
        by_topic = sum(
            sure * query.topics.get(name, 0) * max(topic_counts[name], 1) ** -0.5
            for name, sure in text.topics.items()
        )
        scores.append(by_stem + _TOPIC_WEIGHT * by_topic)
    return scores


def _weight(stem: str) -> float:
    return _EVERYDAY_WEIGHT if is_everyday(stem) else 1


def rank(query: str, texts: Sequence[str]) -> list[int]:
    """List the positions of the texts that bear on the query, most relevant first."""
    scores = relevances(gist_of(query), [gist_of(text) for text in texts])
    relevant = (at for at, score in enumerate(scores) if score >= MIN_RELEVANCE)
    return sorted(relevant, key=lambda at: -scores[at])


def similarity(first: str, second: str) -> float:
    """Score two texts from 0, no stem shared, to 1, the same stems."""
    ours, theirs = gist_of(first).stems, gist_of(second).stems
    if not (ours and theirs):
        return float(first.casefold().split() == second.casefold().split())
    return len(ours & theirs) / math.sqrt(len(ours) * len(theirs))


def same_question(first: str, second: str) -> bool:
    """Tell whether two questions are one. If each has words of its own, they must be closer."""
    ours, theirs = gist_of(first).stems, gist_of(second).stems
    return similarity(first, second) >= (0.7 if ours <= theirs or theirs <= ours else 0.76)


def reverses(earlier: str, later: str) -> bool:
    """Tell whether a later answer to the same question is another answer."""
    before, after = Intent(earlier).wanted, Intent(later).wanted
    if before.members and after.members:
        return not before.members <= after.members
    numbers = [
        {each.text for each in gist.tokens if each.text.isdigit()} for gist in (before, after)
    ]
    if all(numbers) and numbers[0] != numbers[1]:
        return True
    if before.stems and after.stems:
        return not (before.stems <= after.stems or after.stems <= before.stems)
    # At least one answer wants nothing, as "no" and "do not use Redis" do.
    return bool(before.stems or after.stems)


def gist_of(text: str) -> Gist:
    return _cached_gist(text[:MAX_LENGTH])


@lru_cache(maxsize=512)
def _cached_gist(text: str) -> Gist:
    return Gist(text)
