"""Finds the names in a text that an agent cannot guess: paths, symbols, flags and codes."""

import re
import string
from collections.abc import Sequence
from itertools import chain, filterfalse

_MIN_CHARS, _MAX_CHARS = 4, 80
_CAPITALS = string.ascii_uppercase.encode()
_IN_A_TOKEN = (string.ascii_letters + string.digits + "_./-").encode()
# Capitals move out of ASCII, so that `isalpha` alone tells the plain words: nearly all tokens.
_DISGUISED = bytes(capital + 128 for capital in _CAPITALS)
_UNDISGUISE = bytes.maketrans(_DISGUISED, _CAPITALS)
_FOR_SPLITTING = bytes(byte if byte in _IN_A_TOKEN else 32 for byte in range(256)).translate(
    bytes.maketrans(_CAPITALS, _DISGUISED)
)
# Without a folder before it, only its extension tells `pool.py` from `pool.size`.
_EXTENSIONS = frozenset(
    re.findall(
        r"\w+",
        "c cc cfg cjs conf cpp cs css csv cu dart ex exs go gradle h hpp hs html ini ipynb java js "
        "json jsonl jsx kt lock lua md mdx mjs nix php proto py rb rs rst scala scss sh sql svelte "
        "swift tex tf toml ts tsx txt vue xml yaml yml zig",
    )
)
_HUMP_CODE_OR_HASH = re.compile(r"[a-z0-9][A-Z]|^[A-Z]+\d{3}|^(?=.*\d)(?=.*[a-f])[0-9a-f]{7,40}$")
_PLAIN_WORDS = re.compile(r"[a-z.-]+")
_TICKET = re.compile(r"[A-Z]+-\d+")


class NameFinder(dict[bytes, Sequence[str]]):
    """Finds names, and remembers each token's, since most tokens come up again."""

    def names(self, text: str) -> tuple[str, ...]:
        """List the text's names, each once and in order. The loops run in C, for speed."""
        runs = text.encode(errors="replace").translate(_FOR_SPLITTING).split()
        found = map(self.__getitem__, filterfalse(bytes.isalpha, runs))
        return tuple(dict.fromkeys(chain.from_iterable(filter(None, found))))

    def __missing__(self, token: bytes) -> Sequence[str]:
        text = token.translate(_UNDISGUISE).decode().rstrip("./-")
        if len(text) < _MIN_CHARS:
            found: Sequence[str] = ()
        elif text.isidentifier():
            found = (text,) if _is_symbol(text) else ()
        else:
            found = _names_in_compound(text)
        self[token] = found
        return found


def _names_in_compound(text: str) -> list[str]:
    """Split a token: `src/db/pool.py` names `db/pool.py` and `pool.py`, `a.max_size` `max_size`."""
    if text.startswith("--") or (text[-1].isdigit() and _TICKET.fullmatch(text)):
        return [text] if len(text) <= _MAX_CHARS else []
    if _PLAIN_WORDS.fullmatch(text) and text.rpartition(".")[2] not in _EXTENSIONS:
        return []
    found = []
    folders, _, file = text.rpartition("/")
    stem, _, extension = file.rpartition(".")
    is_file = stem and (extension in _EXTENSIONS or (folders and extension.isalpha()))
    if is_file and len(file) <= _MAX_CHARS:
        found = [file, f"{folders.rpartition('/')[2][-_MAX_CHARS:]}/{file}"] if folders else [file]
        text = folders
    found += filter(_is_symbol, text.replace("/", ".").replace("-", ".").split("."))
    return found


def _is_symbol(word: str) -> bool:
    """Whether a word is spelt like code. The cheap tests come first, as this runs very often."""
    if not _MIN_CHARS <= len(word) <= _MAX_CHARS:
        return False
    if "_" in word:
        return True
    is_plain = word.isalpha() and word[1:].islower()
    return not is_plain and _HUMP_CODE_OR_HASH.search(word) is not None
