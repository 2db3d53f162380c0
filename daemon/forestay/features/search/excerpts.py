"""Picks the part of a text that shows why it was found, and the words to mark in it."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice

from forestay.base.text import one_line
from forestay.features.search.query import Term
from forestay.features.search.words import TOKEN, fold

_LENGTH, _LEAD_IN = 240, 60
_PLACES_PER_TERM = 8
_LONGEST_ENDING = 5
_REST_OF_WORD = re.compile("[a-z]+")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ations?|ions?|ing|ies|ied|ed|es|e|s|y)$")


def densest_part(text: str, weights: Mapping[Term, float]) -> tuple[int, float]:
    """Find where the terms stand closest together, and their share of the weight there."""
    folded = fold(text)
    places = [(weight, _places(folded, term)) for term, weight in weights.items()]

    def shown(first: int) -> float:
        reach = range(first, first + _LENGTH - _LEAD_IN)
        return sum(weight for weight, own in places if any(at in reach for at in own))

    first = max(sorted(at for _, own in places for at in own), key=shown, default=0)
    return first, shown(first) / (sum(weights.values()) or 1)


def excerpt(text: str, first: int) -> str:
    """Quote a text on one line, from shortly before the offset `first`."""
    start = max(0, min(first - _LEAD_IN, len(text) - _LENGTH))
    if start and (gap := re.search(r"\s", text[start:first])):
        start += gap.end()
    end = start + _LENGTH
    return "…" * (start > 0) + one_line(text[start:end]) + "…" * (end < len(text))


def matched_words(text: str, terms: list[Term]) -> Iterator[tuple[int, int]]:
    """Give the start and end of each word that is one of the terms, or a form of one."""
    typed = {form for term in terms for form in (term.typed, *term.other_forms)}
    parts = {part for word in typed for part in TOKEN.findall(word) if len(part) > 2}
    stems = sorted({*typed, *(_ENDING.sub("", word) for word in typed | parts)}, key=len)[::-1]
    if not stems:
        return
    end = 0
    for found in re.finditer("|".join(map(re.escape, stems)), fold(text)):
        start = found.start()
        # Not from the middle of a word, unless it is a part of a name in camelCase.
        before = text[start - 1 : start]
        if start >= end and not (before.isascii() and before.isalpha() and text[start].islower()):
            rest = _REST_OF_WORD.match(text, found.end())
            end = rest.end() if rest else found.end()
            yield start, end


def _places(folded: str, term: Term) -> list[int]:
    """Where the term is as typed or in another form, or else ever less of its longest part."""
    word = max(TOKEN.findall(term.typed), key=len, default=term.typed)
    shortest = max(min(3, len(word)), len(word) - _LONGEST_ENDING)
    beginnings = (word[:size] for size in range(len(word), shortest - 1, -1))
    for needle in (term.typed, *term.other_forms, *beginnings):
        if needle in folded:
            found = re.finditer(re.escape(needle), folded)
            return [place.start() for place in islice(found, _PLACES_PER_TERM)]
    return []
