"""Compares limits in numbers: sizes, times, money, and the oldest version to support."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from forestay.features.alignment.vocabulary import releases

_UNITS: dict[str, dict[str, float]] = {
    "time": {
        "ms|milliseconds?|毫秒": 0.001,
        "s|secs?|seconds?|秒": 1,
        "min|minutes?|分钟": 60,
        "h|hours?|小时": 3600,
        "days?|天": 86_400,
        "weeks?": 604_800,
        "months?": 2_592_000,
        "years?": 31_536_000,
    },
    "size": {"bytes?": 1, "ki?b|kilobytes?": 1e3, "mi?b|megabytes?": 1e6, "gi?b|gigabytes?": 1e9},
    "money": {r"\$|dollars?|usd|euros?|eur|元": 1},
    "lines": {"lines?": 1},
    "processors": {"gpus?|cores?|nodes?": 1},
    "requests": {"requests?|calls?": 1},
}
_NUMBERS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "ten": 10, "thirty": 30}
_SPELT = re.compile(rf"(?ai)\b(?:{'|'.join(_NUMBERS)})\b")
_AMOUNT = re.compile(
    r"(?i)(?P<every>\b(?:every|each|once (?:an?|per)|per)\s+|每)?"
    r"(?:(?P<currency>[$€£])?(?<![\w.])(?P<number>\d{1,12}(?:,\d{3})*(?:\.\d+)?)[ -]?)?"
    r"(?P<unit>[a-z]+|毫秒|秒|分钟|小时|天|元)?"
)
_AT_MOST = re.compile(
    r"(?i)\b(?:at most|under|below|within|max\w*|(?:no|not|never) .{0,30}(?:than|over|exceed\w*)"
    r"|less than|up to|budget|fits? in|cap\w*|limit\w*)\b|不超过|最多|以内"
)
_AT_LEAST = re.compile(r"(?i)\b(?:at least|minimum)\b|至少")
_VERSION = re.compile(
    r"(?i)\b(python|node(?:\.js)?|java|jdk|go|rust|msrv|ios|android|api(?: level)?|macos|php|ruby"
    r"|c\+\+|es|\.?net|postgres(?:ql)?|windows|safari)(?: is)? ?(\d{1,4}(?:\.\d{1,3})?)"
)
_SUPPORT = re.compile(
    r"(?i)support|compatib|minimum|msrv|\b(?:run|work|build|target|stay)|\d\+|only|兼容"
)
_RAISES_MINIMUM = re.compile(
    r"(?i)\b(?:deployment target|minimum|min ?sdk\w*|msrv|requires-python)\D{0,30}(\d+(?:\.\d+)?)"
)


class _Amount(NamedTuple):
    dimension: str
    value: float
    text: str


def comparable(limit: str, task: str) -> bool:
    """Tell whether both state an amount of the same kind, or a version of the same product."""
    dimensions = {amount.dimension for amount in _amounts(limit)}
    return any(each.dimension in dimensions for each in _amounts(task)) or any(
        _versions(limit, task)
    )


def amount_past(limit: str, task: str) -> str | None:
    """Find the task's words for an amount that is on the wrong side of the limit."""
    at_most = bool(_AT_MOST.search(limit))
    if at_most == bool(_AT_LEAST.search(limit)):
        return None
    for bound in _amounts(limit):
        for amount in _amounts(task):
            past = amount.value > bound.value if at_most else amount.value < bound.value
            if amount.dimension == bound.dimension and past:
                return amount.text
    return None


def version_past(limit: str, wanted: str, removed: str) -> str | None:
    """Find the task's words for dropping the oldest supported version, or needing a newer."""
    if not _SUPPORT.search(limit):
        return None
    for oldest, named, text in _versions(limit, removed):
        if named == oldest and re.search(r"(?i)drop|support", removed):
            return text
    if re.search(r"(?i)\b(?:test\w*|ci|fix\w*|also|fall ?back)\b", wanted):
        return None
    return next((text for oldest, named, text in _versions(limit, wanted) if named > oldest), None)


@lru_cache(maxsize=256)
def _amounts(text: str) -> list[_Amount]:
    return list(_read_amounts(text))


def _read_amounts(text: str) -> Iterator[_Amount]:
    text = _SPELT.sub(lambda word: str(_NUMBERS[word[0].lower()]), text)
    for found in _AMOUNT.finditer(text):
        is_past = text.endswith("from ", 0, found.start())
        if is_past or not (found["number"] or found["every"]):
            continue
        number = float((found["number"] or "1").replace(",", ""))
        unit = "$" if found["currency"] else (found["unit"] or "").lower()
        for dimension, units in _UNITS.items():
            for spellings, scale in units.items():
                if number and re.fullmatch(spellings, unit):
                    if found["every"] and dimension == "time":
                        yield _Amount("frequency", 1 / (number * scale), found[0])
                    else:
                        yield _Amount(dimension, number * scale, found[0])


def _versions(limit: str, task: str) -> Iterator[tuple[list[int], list[int], str]]:
    for product, oldest in _VERSION.findall(limit)[:1]:
        named = [(each[2], each[0]) for each in _VERSION.finditer(task) if _same(each[1], product)]
        named += [(each[1], each[0]) for each in _RAISES_MINIMUM.finditer(task)]
        named += [
            (version, feature)
            for owner, version, feature in releases()
            if _same(owner, product) and re.search(rf"(?i)(?<!\w){re.escape(feature)}s?\b", task)
        ]
        floor = [int(part) for part in oldest.split(".")]
        for version, text in named:
            yield floor, [int(part[:9]) for part in version.split(".")][: len(floor)], text


def _same(product: str, other: str) -> bool:
    return product[:4].lower() == other[:4].lower()
