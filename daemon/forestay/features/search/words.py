"""Finds the word forms that SQLite's tokenizer misses.

It splits at punctuation, stems English and drops Latin accents. It cannot see the parts of
`parseConfig` and `sha256sum`, the pluses of `C++`, or words in scripts written without spaces.
"""

import re
import unicodedata

_UNSPACED = "\u3005\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0002ffff"
UNSPACED_RUN = re.compile(f"([{_UNSPACED}]+)")
# Thai, Lao, Tibetan, Myanmar and Khmer have no spaces either, but spell words with many letters.
_SPELLED = "\u0e01-\u0e4e\u0e81-\u0ece\u0f40-\u0fbc\u1000-\u103f\u1780-\u17d3"
SPELLED_RUN = re.compile(f"([{_SPELLED}]+)")
# The tokenizer would split at their vowel and tone marks, but not at private-use characters.
_AS_LETTERS = {code: code + 0xE000 - 0x0E00 for code in range(0x0E00, 0x1800)}
TOKEN = re.compile(r"[^\W_]+")
SYMBOLIC_NAME = re.compile(r"\b([A-Za-z]{1,8})(\+\+|#)(?![\w+#])")
_PART_BOUNDARY = re.compile(
    r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=[0-9])(?=[a-z]{3,}$)"
)
_LONGEST_IDENTIFIER = 80
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")

# English forms that stemming keeps apart. "What did we choose?" is answered by "we chose".
_FAMILIES = (
    "begin began begun",
    "break broke broken",
    "bring brought",
    "build built",
    "catch caught",
    "child children",
    "choose chose chosen choice",
    "decide decision",
    "fail failure",
    "find found",
    "forget forgot forgotten",
    "freeze froze frozen",
    "give gave given",
    "hang hung",
    "hide hid hidden",
    "hold held",
    "index indices",
    "keep kept",
    "lose lost",
    "make made",
    "overwrite overwrote overwritten",
    "pay paid",
    "rebuild rebuilt",
    "rewrite rewrote rewritten",
    "run ran",
    "say said",
    "send sent",
    "spend spent",
    "take took taken",
    "tell told",
    "throw threw thrown",
    "undo undid undone",
    "write wrote written",
)
_FAMILY_OF = {word: tuple(family.split()) for family in _FAMILIES for word in family.split()}
_ENDINGS = ("", "s", "d", "ed", "ing")


class _PlainLetters(dict[int, str]):
    """A table for `str.translate` that maps one character to one, so offsets stay valid."""

    def __missing__(self, code: int) -> str:
        decomposed = unicodedata.normalize("NFKD", chr(code)).lower()
        only_accents = all("\u0300" <= mark <= "\u036f" for mark in decomposed[1:])
        self[code] = decomposed[0] if only_accents else chr(code)
        return self[code]


_PLAIN = _PlainLetters(str.maketrans(dict(zip("øØłŁđĐıς", "oollddiσ", strict=True))))


def fold(text: str) -> str:
    """Make text lower case and drop its accents, without changing its length."""
    if text.isascii():
        return text.lower()
    # Most such text has only a few characters that need the slow table.
    plain = _NOT_ASCII.sub(lambda run: run[0].translate(_PLAIN), text)
    return plain.encode(errors="surrogatepass").lower().decode(errors="surrogatepass")


def plain_word(word: str) -> str:
    return fold(word).replace("ß", "ss").replace("æ", "ae").replace("œ", "oe")


def identifier_parts(token: str) -> list[str]:
    return _PART_BOUNDARY.split(token) if len(token) <= _LONGEST_IDENTIFIER else [token]


def spelled_out(name: re.Match[str]) -> str:
    return name[1].lower() + ("sharp" if name[2] == "#" else "plusplus")


def pairs(run: str) -> list[str]:
    """Split into overlapping pairs. Most Chinese, Japanese and Korean words are two long."""
    return [run[at : at + 2] for at in range(len(run) - 1)]


def spelled_letters(run: str) -> str:
    """Respell a run of a script such as Thai, so that the tokenizer keeps all of it."""
    return unicodedata.normalize("NFKC", run).translate(_AS_LETTERS)


def extra_terms(text: str) -> str:
    """List the terms to index beside `text`. A token's parts stay in order, for phrases."""
    terms: list[str] = []
    if "++" in text or "#" in text:
        terms += dict.fromkeys(map(spelled_out, SYMBOLIC_NAME.finditer(text)))
    if text.isascii():  # Plain words add nothing, and this drops them faster than a pattern.
        text = " ".join([word for word in text.split() if not (word.isalpha() and word.islower())])
    else:
        text = unicodedata.normalize("NFC", text)
        if runs := SPELLED_RUN.findall(text):
            for letters in map(spelled_letters, runs):
                terms += [*pairs(letters), letters[-1]]
            # The tokenizer joins a run to the Latin word that touches it.
            text = SPELLED_RUN.sub(" ", text)
            terms += dict.fromkeys(TOKEN.findall(text))
    for token in dict.fromkeys(TOKEN.findall(text)):
        if not token.isascii():
            terms += _unicode_terms(unicodedata.normalize("NFKC", token))
        elif token.isalpha() and token.islower():
            continue
        elif len(parts := identifier_parts(token)) > 1:
            terms += parts
    return " ".join(terms)


def _unicode_terms(token: str) -> list[str]:
    terms: list[str] = []
    for piece in filter(None, UNSPACED_RUN.split(token)):
        if UNSPACED_RUN.match(piece):
            # With the last character alone, every character starts a term.
            terms += [*pairs(piece), piece[-1]]
        else:
            parts = identifier_parts(piece)
            terms += map(plain_word, [piece, *parts] if len(parts) > 1 else parts)
    return terms


def other_forms(word: str) -> tuple[str, ...]:
    """List a lower-case word's irregular forms. The stemmer adds the regular endings."""
    bases = (word.removesuffix(ending) for ending in _ENDINGS)
    family = next((_FAMILY_OF[base] for base in bases if base in _FAMILY_OF), ())
    return tuple(form for form in family if form != word)
