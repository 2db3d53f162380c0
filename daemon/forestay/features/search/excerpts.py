"""Picks the part of a text that shows why it was found."""

import re
from itertools import islice

from forestay.base.text import one_line
from forestay.features.search.query import Term
from forestay.features.search.words import TOKEN, fold

_LENGTH, _LEAD_IN = 240, 60
_PLACES_PER_TERM = 8
_LONGEST_ENDING = 5


def excerpt(text: str, terms: list[Term]) -> str:
    start = 0
    if len(text) > _LENGTH:
        folded = fold(text)
        places = [_places(folded, term) for term in terms]

        def terms_shown(first: int) -> int:
            return sum(any(0 <= at - first < _LENGTH - _LEAD_IN for at in own) for own in places)

        first = max(sorted(at for own in places for at in own), key=terms_shown, default=0)
        start = max(0, min(first - _LEAD_IN, len(text) - _LENGTH))
        if start and (gap := re.search(r"\s", text[start:first])):
            start += gap.end()
    end = start + _LENGTH
    return "…" * (start > 0) + one_line(text[start:end]) + "…" * (end < len(text))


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
