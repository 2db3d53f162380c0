"""Tells a secret's value from a placeholder, a name or the code that fetches it."""

import binascii
import re
from functools import cache

_PLACEHOLDER = (
    r"(?i)\$(?:[({]|\w+$)|%[(\w]*[%)s]|[<{\[(*…`\\]|[~.]{0,2}/[\w.-]{0,20}(?:/|$)|x{3}|your[-_ ]"
    r"|.*(?:\$\{|\{\{|\.\.\.)"
    r"|(?:true|false|none|null|nil|undefined|str|string|bytes|text|varchar|secretstr|password"
    r"|required|optional|missing|invalid|incorrect|hidden|redacted|include|omit|same-origin)\W*$"
)
_EXPRESSION = r"[A-Za-z_]\w*(?:[(\[<]|(?:\??\.|::|->)(?:[A-Za-z]+(?:\W|$)|[A-Za-z0-9]*[_(]))"
_NAME = (
    r"_?[a-z]+(?:_[a-z]+\d?)+$|[A-Z]?[a-z]+(?:[A-Z][a-z]{2,})+$|[A-Z]+(?:_[A-Z]+)+$"
    r"|[A-Z]\w{1,30}(?:Key|Token|Secret|Credential|Type)s?$"
)
# Chance makes none of these, whereas it often begins a password as code begins.
_WHOLLY_CODE = (
    r"\W{0,3}(?:\$\{?[A-Z_][A-Z\d_]+\}?|\$\{[\w.]+\}|\[(?:redacted|private)\].*)\W{0,3}$"
    r"|(?:[A-Z][a-z]{3,}){2,5}\("
    r"|[a-z_][a-z\d_.]+(?:\([\w\"', .]*\)|\[[\w\"']+\])\W{0,2}$|.*(?:\.\.\.|\*\*\*|\\[dws][+*{])"
)
_WORD = r"[A-Z]?[a-z]{3,}|[A-Z][a-z]{2}|[A-Z]{3,}"
_MOST_WORDS = 0.6
_LEAST_WITHOUT_DIGITS = 12


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compile a pattern at its first use, which spares a hook most of them."""
    return re.compile(pattern, re.ASCII)


def is_literal(value: str) -> bool:
    return not compiled(_PLACEHOLDER).match(value)


def stands_for_a_value(value: str) -> bool:
    """Tell whether it is a placeholder, or code that fetches the secret."""
    return not is_literal(value) or compiled(_EXPRESSION).match(value) is not None


def is_code(value: str) -> bool:
    return compiled(f"{_EXPRESSION}|{_NAME}").match(value) is not None


def is_mixed(value: str) -> bool:
    return any(map(str.isdigit, value)) and any(map(str.isalpha, value))


def looks_generated(value: str, length: int = 14) -> bool:
    """Tell whether it has an unbroken stretch that mixes digits and capitals as no name does."""
    for stretch in compiled(rf"[A-Za-z0-9]{{{length},}}").findall(value):
        if not is_mixed(stretch) and (len(stretch) < _LEAST_WITHOUT_DIGITS or stretch.isdigit()):
            continue
        runs = compiled(r"\d+|[A-Z]+").findall(stretch)
        is_broken_up = sum(map(str.isdigit, runs)) > 1 or len(runs) > max(3, len(stretch) / 4)
        if is_broken_up and not _is_wordy(stretch):
            return True
    return False


def looks_random(value: str) -> bool:
    """Tell whether it mixes symbols with letters or digits as only a password generator does."""
    kinds = [bool(compiled(each).search(value)) for each in ("[a-z]", "[A-Z]", r"\d")]
    has_symbol = compiled(r"[^\w./:-]").search(value) is not None
    is_varied = sum(kinds) >= 2 if has_symbol else all(kinds) and not value.isalnum()
    return (
        is_varied
        and value.isascii()
        and not (_is_wordy(value) or compiled(_WHOLLY_CODE).match(value))
    )


def is_noise(value: str) -> bool:
    """Tell whether all of it looks generated, and not just one part, as of a temporary path."""
    return looks_generated(value, 12) and not _is_wordy(value) and is_literal(value)


def is_base64(value: str) -> bool:
    """Tell whether it encodes text or a key. A word of eight letters decodes too, but to noise."""
    try:
        data = binascii.a2b_base64(value, strict_mode=True)
    except binascii.Error:
        return False
    return looks_generated(value) or (data.isascii() and data.decode().strip().isprintable())


def _is_wordy(text: str) -> bool:
    words = [
        word for word in compiled(_WORD).findall(text) if compiled("(?i)[aeiouy]").search(word)
    ]
    return sum(map(len, words)) >= _MOST_WORDS * len(text)
