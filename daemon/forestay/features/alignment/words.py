"""Splits text into tokens and stems. Chinese, Japanese and Korean go by pairs of characters."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from forestay.features.alignment.grammar import word_list

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
_TOKEN = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]{{1,40}}(?:\+\+|#)?")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_HIRAGANA = re.compile("[\u3040-\u309f]")
_CASE_CHANGE = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# Cutting stems short stands in for a stemmer in the other languages.
_STEM_LENGTH = 6


class Token(NamedTuple):
    text: str
    start: int
    end: int


def tokens(text: str) -> list[Token]:
    return [Token(found[0], *found.span()) for found in _TOKEN.finditer(text)]


@lru_cache(maxsize=8192)
def lemma(word: str) -> str:
    """Strip case, accents and plural. `stem` goes further, and takes "locale" for "local"."""
    word = word.lower()
    if "а" <= word[0] <= "я":
        return (re.sub("(?<=...)(?:ами|ах|ов|ом|ых|[аеиийоуыьюя]+)$", "", word))[:_STEM_LENGTH]
    if not (word.isascii() or _IS_UNSPACED.match(word)):
        letters = unicodedata.normalize("NFD", word)
        word = "".join(letter for letter in letters if not unicodedata.combining(letter))
    if (
        word.endswith("s")
        and not word.endswith(("ss", "https"))
        and (len(word) > 3 or word == "ads")
    ):
        word = word[:-1]
    return word[:-2] + "y" if word.endswith("ie") and len(word) > 3 else word


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    from snowballstemmer.english_stemmer import EnglishStemmer

    plain = word if word.isascii() else lemma(word)
    # A stemmer holds state, so threads cannot share one.
    return str(EnglishStemmer().stemWord(plain))[:_STEM_LENGTH]


def stems_at(found: Sequence[Token]) -> Iterator[tuple[int, str]]:
    """Yield the stems of the words that carry meaning, each with its token's position."""
    common = word_list(None, "common")
    for at, token in enumerate(found):
        if _IS_UNSPACED.match(token.text):
            following = found[at + 1] if at + 1 < len(found) else token
            pair = token.text + following.text
            adjacent = following.start == token.end and _IS_UNSPACED.match(following.text)
            if adjacent and common.isdisjoint(pair) and not _HIRAGANA.search(pair):
                yield at, pair
        elif not token.text.isdigit():
            parts = map(str.lower, _CASE_CHANGE.split(token.text))
            yield from ((at, stem(part)) for part in parts if part not in common)


def stems(text: str) -> list[str]:
    return [each for _, each in stems_at(tokens(text))]


@cache
def listed_stems(name: str) -> frozenset[str]:
    """Return the stems of one of the grammar's lists of words, in all languages."""
    return frozenset(stems(" ".join(word_list(None, name))))


def is_everyday(word_stem: str) -> bool:
    """Tell whether any task or constraint may have this stem, as with "user" or "file"."""
    return word_stem in listed_stems("trade") or word_stem in listed_stems("vague")
