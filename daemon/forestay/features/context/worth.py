"""Estimates what a passage is worth: by the facts in it, and by how it bears on the requests.

A fact is a name (a path, a symbol, a flag) or a whole line (an edit's target, a command).
"""

import math
import re
import string
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

# A short line is easily guessed, and a very long one is seldom repeated.
_MIN_LINE, _TELLING_LINE, _LONG_LINE = 24, 40, 100
_LINE_NUMBER = " \t0123456789→:"
# Below 1, so that a fact seen once long ago still competes with one that is seen all the time.
_NAME_FLATNESS, _LINE_FLATNESS = 0.5, 0.6
# Sentences and bullets are seldom repeated word for word, nor are hashes and generated ids.
_UNLIKELY = 0.25
_PROSE = re.compile(r"[-*+.] |\*\*|[A-Z`].*[.:?!]$")
_GENERATED = re.compile(r"\d\D*\d")


Facts = tuple[str, ...]
"""In a fixed order, so that sums of their worths come out the same in every process."""

_MOST_TERMS = 200
_LETTERS_ONLY = bytes(
    ord(chr(byte).lower()) if chr(byte) in string.ascii_letters else 32 for byte in range(256)
)
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}")
_OTHER_SCRIPTS = re.compile(r"[^\W\x00-\x7f]{2,}")
_ENDING = re.compile(r"(?<=...)(?:ing|ies|ed|es|[sey])$")
_ENDINGS = ("", "s", "e", "es", "ed", "ing", "y", "ies", "ied", "er", "ers")
_FILLER = frozenset(
    re.findall(
        r"\w+",
        "about after again all also and any are because been before but can could did does for "
        "from get had has have here how into its just let like make more need not now only our "
        "out please should some sure than that the their them then there these they this those "
        "use want was were what when where which while who why will with would yes you your",
    )
)
_UNSPACED_SCRIPTS_START = "\u2e80"


def lines_in(text: str) -> Facts:
    """List the text's longer lines, without their indentation and numbers."""
    bare = [line.lstrip(_LINE_NUMBER).rstrip() for line in text.split("\n")]
    return tuple({line: None for line in bare if len(line) >= _MIN_LINE})


def name_worths(mentions: Iterable[tuple[Facts, float]]) -> dict[str, float]:
    """Each name's share of 1, from the names and the weight of every passage."""
    return _shares(mentions, _NAME_FLATNESS, _name_odds)


def line_worths(mentions: Iterable[tuple[Facts, float]]) -> dict[str, float]:
    """Give each line's share of 1. A line that was never seen is worth nothing."""
    return defaultdict(float, _shares(mentions, _LINE_FLATNESS, _line_odds))


def _name_odds(name: str) -> float:
    return _UNLIKELY if _GENERATED.search(name) else 1.0


def _line_odds(line: str) -> float:
    length = len(line)
    odds = (length / _TELLING_LINE) ** 2 if length < _TELLING_LINE else 1.0
    return odds * _UNLIKELY if length > _LONG_LINE or _PROSE.match(line) else odds


def _shares(
    mentions: Iterable[tuple[Facts, float]],
    flatness: float,
    odds: Callable[[str], float],
) -> dict[str, float]:
    weights: dict[str, float] = defaultdict(float)
    for facts, weight in mentions:
        for fact in facts:
            weights[fact] += weight
    worths = [weight**flatness * odds(fact) for fact, weight in weights.items()]
    total = sum(worths) or 1
    return dict(zip(weights, [worth / total for worth in worths], strict=True))


def relevance(passages: Sequence[str], focus: str) -> list[float]:
    """For each passage, the terms of `focus` that it holds. A rarer term counts for more."""
    stems = _stems(focus)
    forms = {f"{stem}{ending}".encode(): stem for stem in stems for ending in _ENDINGS}
    fragments = _fragments(focus)
    if not forms and not fragments:
        return [0.0] * len(passages)
    known = frozenset(forms)
    held = []
    for passage in passages:
        words = passage.encode(errors="replace").translate(_LETTERS_ONLY).split()
        terms = {forms[word] for word in known.intersection(words)}
        if fragments and not passage.isascii():
            terms.update(filter(passage.lower().__contains__, fragments))
        held.append(terms)
    spread = Counter(term for terms in held for term in terms)
    # A long request must not count for more than a short one.
    scale = max(len(stems) + len(fragments), 10) ** -0.5
    rarity = {term: scale * count**-0.5 for term, count in spread.items()}
    return [math.fsum(map(rarity.__getitem__, terms)) for terms in held]


def _stems(focus: str) -> list[str]:
    words = (word.lower() for word in _WORD.findall(focus))
    stems = dict.fromkeys(_ENDING.sub("", word) for word in words if word not in _FILLER)
    return list(stems)[:_MOST_TERMS]


def _fragments(focus: str) -> list[str]:
    """Words outside ASCII; for scripts that have no spaces, each pair of characters."""
    found: list[str] = []
    for run in _OTHER_SCRIPTS.findall(focus.lower()):
        if run[0] >= _UNSPACED_SCRIPTS_START:
            found += (run[at : at + 2] for at in range(len(run) - 1))
        else:
            found.append(run[:6])
    return list(dict.fromkeys(found))[:_MOST_TERMS]
