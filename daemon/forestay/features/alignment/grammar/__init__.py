"""The words that give a sentence its polarity, in each language that is understood.

Each table in the TOML files here is a language. `common` lists its function words, by which it
is recognised, with the help of `telltale`. `exchanges` lists patterns such as "replace X with Y",
whose groups say what is `removed` or `moved`. A `Cue` is patterns, separated by a comma and a
space, that match whole words unless the language is `unspaced`. english.toml explains the rest.
"""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, Literal

Cue = Literal[
    "new_clause",
    "removed",
    "removed_after",
    "shunned",
    "shunned_after",
    "spoken_of",
    "wanted",
    "outgoing",
    "presupposing",
    "adopting",
    "banned",
    "banned_after",
    "frozen_after",
    "before_verb",
    "modal",
    "new_demand",
    "inclusive",
    "exception",
    "preposition",
    "conjunction",
    "additional",
    "changing",
    "introducing",
    "upkeep",
    "starting",
    "telltale",
]

_WORD_EDGE = r"(?!(?<=\w)\w)"
_SCRIPTS = {"ja": "[ぁ-ヿ]", "zh": "[\u3400-\u9fff]{2}", "ko": "[가-힣]", "ru": "[а-я]{2}"}


def language_of(text: str) -> str:
    for language, script in _SCRIPTS.items():
        if len(re.findall(script, text)) > text.count(" ") / 8:
            return language
    words = re.findall(r"\w+", text.lower())

    def evidence(language: str) -> int:
        common = word_list(language, "common")
        return sum(word in common for word in words) + bool(cue(language, "telltale").search(text))

    return max(_tables(), key=evidence)  # English comes first, and so wins a tie.


@cache
def cue(language: str, name: Cue) -> re.Pattern[str]:
    table = _tables()[language]
    either = "|".join(re.split(r",\s+", table.get(name, "(?!)").strip()))
    source = either if table.get("unspaced") else f"{_WORD_EDGE}(?:{either}){_WORD_EDGE}"
    return re.compile(source, re.IGNORECASE)


@cache
def exchanges(language: str) -> list[re.Pattern[str]]:
    return [re.compile(each, re.IGNORECASE) for each in _tables()[language].get("exchanges", [])]


@cache
def word_list(language: str | None, name: str) -> frozenset[str]:
    """Return a list of words, of one language or of all."""
    tables = [_tables()[language]] if language else _tables().values()
    return frozenset(word for table in tables for word in table.get(name, "").split())


@cache
def _tables() -> dict[str, dict[str, Any]]:
    tables: dict[str, dict[str, Any]] = {}
    for name in ("english", "european", "asian"):
        tables |= tomllib.loads((files(__name__) / f"{name}.toml").read_text(encoding="utf-8"))
    return tables
