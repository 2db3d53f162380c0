"""Source text without its prose, and the terms in it."""

import os
import re
from functools import cache, lru_cache

_PROSE_SUFFIXES = {".md", ".mdx", ".markdown", ".rst", ".txt", ".adoc", ".org", ".log"}
_PROSE_NAMES = {"readme", "changelog", "license", "licence", "notice", "authors", "todo"}
_CODE_IN_TXT = re.compile(r"requirements|constraints|cmakelists|conanfile")

# An unclosed string or comment runs to the end, so that no text is scanned twice.
_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_TEMPLATE = r"`(?:[^`\\]|\\.)*+`?"
_TRIPLE = r"""(?:\"{3}.*?(?:\"{3}|\Z)|'{3}.*?(?:'{3}|\Z))"""
_HASH = r"(?<!\S)\#(?![\[!])[^\n]*"
# An edit may begin inside a block comment, whose lines start with a star.
_BLOCK = r"/\*.*?(?:\*/|\Z)|^[ \t]*+\*[ \t](?![^\n]*[;{][ \t]*$)[^\n]*"
_SLASHES = rf"(?<!:)//[^\n]*|{_BLOCK}"
_MARKUP = r"<!--.*?(?:-->|\Z)"

# Suffixes, their comments, and the literals within which a comment cannot start.
_SYNTAXES = (
    ("py pyi ipynb", rf"\#[^\n]*|^[ \t]*+r?(?>{_TRIPLE})(?!\s*[,)])", f"{_TRIPLE}|{_STRING}"),
    ("js jsx mjs cjs ts tsx mts cts go", _SLASHES, f"{_STRING}|{_TEMPLATE}"),
    ("c h cc cpp cxx hpp ino m mm cs java kt kts gradle scala", _SLASHES, _STRING),
    ("swift dart zig css scss less proto json jsonc mod glsl sol", _SLASHES, _STRING),
    ("rs", _SLASHES, r""""(?:[^"\\]|\\.)*+"?|'\\?.'"""),
    ("html htm xml svg vue svelte astro csproj", f"{_MARKUP}|{_SLASHES}", r'"[^"\n]*+"?'),
    ("sql lua hs elm", rf"--[^\n]*|{_BLOCK}", _STRING),
    ("sh bash zsh rb r pl ex exs yml yaml toml txt in", _HASH, _STRING),
    ("ini cfg clj el lisp", rf"{_HASH}|(?<!\S);[^\n]*", _STRING),
)
_OTHER_SYNTAX = (rf"{_HASH}|(?<!\S)(?:{_SLASHES})", _STRING)

# A comment that opens with one of these speaks to a tool, and that much of it is code.
_DIRECTIVE = re.compile(
    r"""(?ix) [\s/*\#<!;{-]*+ (?:
        @[\w-]+ | (?-i:TODO|FIXME|HACK|XXX)\b | <reference\b.*
      | (?: (?:es|ts|style|ox|deno-)lint-[\w-]+ | (?:prettier|biome|svelte)-ignore\S*
          | (?:istanbul|c8|v8)\ ignore | noqa | nosec | nolint\w* | nosonar | nosemgrep
          | noinspection | shellcheck\ disable | \+build | go:\w+ | lint:\w+
          | (?: type|pyright|mypy|pylint|ruff|flake8|fmt|isort|pragma|swiftlint|rubocop|tslint|phpcs
              | checkov|tfsec|ignore|ignore_for_file|frozen_string_literal ):
        ) (?:(?!\ --\ |\ \#\ |\ //\ ).)* )"""
)
_CASE_CHANGE = r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])"
_INSIDE_PART = re.compile(r"(?<=[A-Za-zÀ-ɏЀ-ӿ])[a-zß-ɏа-ӿ]|(?<=[A-Z])[A-Z](?![a-z])|(?<=\d)\d")


def suffix_of(path: str) -> str:
    return os.path.splitext(path)[1].lower().lstrip(".")


def code_in(path: str, text: str) -> str:
    """Nothing for a document; otherwise the text without comments and docstrings."""
    name, suffix = os.path.splitext(os.path.basename(path).lower())
    is_prose = suffix in _PROSE_SUFFIXES if suffix else name in _PROSE_NAMES
    if is_prose and not (suffix == ".txt" and _CODE_IN_TXT.search(path.lower()[-100:])):
        return ""
    syntax = next((row[1:] for row in _SYNTAXES if suffix[1:] in row[0].split()), _OTHER_SYNTAX)
    plain = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    return _scanner(*syntax).sub(_without_prose, plain)


def count_term(term: str, text: str) -> int:
    """As a whole word or identifier part, in any case: `redis` in `RedisPool`, not `redistill`."""
    return sum(
        not (_INSIDE_PART.match(text, found.start()) or _INSIDE_PART.match(text, found.end()))
        for found in _term_pattern(term).finditer(text)
    )


@cache
def _scanner(comment: str, literal: str) -> re.Pattern[str]:
    return re.compile(f"(?ms)(?P<comment>{comment})|{literal}")


def _without_prose(found: re.Match[str]) -> str:
    if found["comment"] is None:
        return found[0]
    directive = _DIRECTIVE.match(found[0])
    return directive[0] if directive else " "


@lru_cache(maxsize=1024)
def _term_pattern(term: str) -> re.Pattern[str]:
    """`localStorage`, `local_storage` and `local storage` all find each other."""
    parts = re.split(rf"(?<=[^\W_])[ _-](?=[^\W_])|{_CASE_CHANGE}", term.strip())
    escaped = (r"\s{0,8}".join(map(re.escape, part.split())) for part in parts)
    return re.compile(r"[\s_-]{0,8}".join(escaped), re.IGNORECASE)
