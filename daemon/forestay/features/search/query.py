"""Turns what a person typed into terms. None of it reaches SQLite as query syntax."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from forestay.features.search import words

_MOST_TERMS = 24
_MOST_PARTS = 16
_NEARBY_WORDS = 10
_SYLLABLE, _LONGEST_RUN = 5, 80
_TYPED_SHORT = re.compile(r"[^\W\d_]{4,}|[0-9a-f]{7,}", re.I)
_CONTRACTION = re.compile(r"(?<=\w)['’](s|re|ve|ll|d|m)\b", re.I)
_AROUND_WORDS = "\"'`“”‘’«»()[]{}<>,;:!?.*。、？！"
_QUESTION = re.compile(
    r"^\s*(?:why|what|which|who|where|when|how|did)\s|\b(?:we|I)\s|[?？]\s*$", re.I
)
_FILLER = re.compile(
    "a|about|an|and|any|are|as|at|be|been|by|can|could|did|do|does|for|from|had|has|have|how|i|in"
    "|is|it|its|me|my|of|on|or|our|should|so|that|the|their|there|this|to|us|was|we|were|what|when"
    "|where|which|who|why|will|with|would|you|your"
)


class Term(NamedTuple):
    match: str
    """An FTS5 expression, made only of quoted letters and digits."""
    typed: str
    """As it was typed, folded."""
    fallback: str | None = None
    """A looser expression, for when nothing matches the first."""
    other_forms: tuple[str, ...] = ()


def parse(query: str) -> list[Term]:
    text = _CONTRACTION.sub("", unicodedata.normalize("NFKC", words.SPELLED_RUN.sub(" ", query)))
    found = [term for chunk in text.split() for term in _terms(chunk)]
    found += map(_spelled_term, words.SPELLED_RUN.findall(query))
    terms = {term.match: term for term in found}.values()
    telling = [term for term in terms if not _FILLER.fullmatch(term.typed)]
    return (telling or list(terms))[:_MOST_TERMS]


def is_question(query: str) -> bool:
    return _QUESTION.search(query) is not None


def _terms(chunk: str) -> Iterator[Term]:
    for piece in words.UNSPACED_RUN.split(chunk):
        if not words.UNSPACED_RUN.match(piece):
            yield from _word_terms(piece.strip(_AROUND_WORDS))
        elif len(piece) == 1:
            yield Term(f'"{piece}"*', piece)
        else:
            yield from (Term(f'"{pair}"', pair) for pair in words.pairs(piece))


def _spelled_term(run: str) -> Term:
    """Look for a run of letters whole. Failing that, a long one may be several words."""
    letters = words.spelled_letters(run)[:_LONGEST_RUN]
    if len(letters) == 1:
        return Term(f'"{letters}"*', run)
    whole = f'"{" ".join(words.pairs(letters))}"'
    if len(letters) < 2 * _SYLLABLE:
        return Term(whole, run)
    pieces = [letters[at : at + _SYLLABLE] for at in range(len(letters) - _SYLLABLE + 1)]
    return Term(whole, run, " OR ".join(f'"{" ".join(words.pairs(each))}"' for each in pieces))


def _word_terms(word: str) -> Iterator[Term]:
    typed = words.fold(word)
    if name := words.SYMBOLIC_NAME.fullmatch(word):
        yield Term(_phrase([words.spelled_out(name)]), typed)
    elif tokens := words.TOKEN.findall(word)[-_MOST_PARTS:]:
        # `parse_config`, `parseConfig` and `parse-config` find one another.
        parts = [part for token in tokens for part in words.identifier_parts(token)]
        forms = words.other_forms(typed)
        spellings = [tokens, parts, ["".join(tokens)], *([form] for form in forms)]
        match = " OR ".join(dict.fromkeys(map(_phrase, spellings)))
        yield Term(f"({match})", typed, _fallback(word, tokens), forms)


def _fallback(word: str, tokens: list[str]) -> str | None:
    """Give a looser expression for a word.

    A path may be stored from another folder, the parts of `Cart.total` may stand apart, and a
    word or a commit's hash may be typed short.
    """
    if "/" in word and (file_name := words.TOKEN.findall(word.rpartition("/")[2])):
        return _phrase(file_name)
    if len(tokens) > 1:
        return f"NEAR({' '.join(_phrase([token]) for token in tokens)}, {_NEARBY_WORDS})"
    return f"{_phrase([word])}*" if _TYPED_SHORT.fullmatch(word) else None


def _phrase(tokens: list[str]) -> str:
    letters = words.TOKEN.findall(words.plain_word(" ".join(tokens)))
    return f'"{" ".join(letters)}"'
