"""Tell what a person typed from the logs and code that they pasted. It reads shapes, not words."""

import re
from collections import Counter
from itertools import groupby, pairwise

_FENCED = re.compile(r"(?ms)^[ \t]*+(`{3,}+|~{3,}+)[^\n`]*+\n(.*?)(?:^[ \t]*+\1[ \t]*+$|\Z)")
_LIST_ITEM = re.compile(r"\s*+(?:[-*•]|\d{1,2}[.)])\s")
_MACHINE_LINE = re.compile(
    r"""(?x) \W{0,3}\d{2,4}[-:/]\d\d | \s*+(?:at\ \S++\ \(|File\ "|Traceback\ |[$#>]\ |@@|[-+]{3})
      | \W{0,2}(?:DEBUG|INFO|WARN|ERROR|FAIL|PASS|FATAL) | \S{1,200}?:\d+\b | (?:\ {4}|\t)\s*+\S
      | .*[{};\[(]\s*+$ | \s*+[\u2500-\u259f✔✓✗✘×]"""
)
_MARKS = re.compile(r"[\d{}\[\]()<>=_/\\|:;$#@*&^%+~]")
_LONGEST_LOOK = 300
_LEAST_LINES = 4
_LEAST_ALIKE = 8
_LEAST_CHARS, _LEAST_OF_ONE_LINE = 200, 1000
_MOST_MARKS = 0.15


def without_pastes(text: str, mark: str = "[pasted text left out]") -> str:
    """Put `mark` in place of each pasted block. A line or two of code is part of a sentence."""
    if len(text) < _LEAST_CHARS or ("\n" not in text and len(text) <= _LEAST_OF_ONE_LINE):
        return text
    text = _FENCED.sub(lambda block: mark if len(block[2]) >= _LEAST_CHARS else block[0], text)
    lines = text.split("\n")
    openings = Counter(map(_opening, lines))
    pasted = [_is_machine(line, openings) for line in lines]
    # Blank lines do not end a block, and nor does one odd line that touches it on both sides.
    filled = [at for at, line in enumerate(lines) if line.strip()]
    for before, at, after in zip(filled, filled[1:], filled[2:], strict=False):
        if after - before == 2 and pasted[before] and pasted[after]:
            pasted[at] = pasted[at] or len(lines[at].split()) <= 2
    for before, after in pairwise(filled):
        pasted[before + 1 : after] = [pasted[before] and pasted[after]] * (after - before - 1)
    kept: list[str] = []
    for is_pasted, group in groupby(zip(pasted, lines, strict=True), key=lambda pair: pair[0]):
        run = [line for _, line in group]
        size = sum(map(len, run))
        is_block = size >= _LEAST_CHARS and (len(run) >= _LEAST_LINES or size > _LEAST_OF_ONE_LINE)
        kept += [mark] if is_pasted and is_block else run
    return "\n".join(kept)


def _is_machine(line: str, openings: Counter[str]) -> bool:
    line = line[:_LONGEST_LOOK]
    if not line.strip():
        return False
    if item := _LIST_ITEM.match(line):
        return len(_MARKS.findall(line, item.end())) > 2 * _MOST_MARKS * len(line)
    return (
        bool(_MACHINE_LINE.match(line))
        or len(_MARKS.findall(line)) > _MOST_MARKS * len(line)
        or (openings[_opening(line)] >= _LEAST_ALIKE and line.rstrip()[-1] not in ".!?。")
    )


def _opening(line: str) -> str:
    return re.sub(r"\d+", "0", line.lstrip()[:12])[:6]
