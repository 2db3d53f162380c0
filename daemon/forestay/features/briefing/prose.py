"""Picks out of an agent's prose the parts that a handover needs."""

import re
from itertools import pairwise
from unicodedata import east_asian_width

from forestay.base.text import one_line, shorten
from forestay.features.context.markers import without_markers

_CODE_BLOCK = re.compile(r"(?ms)^[ \t]*```[^\n`]*\n(.*?)(?:^[ \t]*```[ \t]*$|\Z)")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_DEAD_END = re.compile(r"(?i)(?:didn|won)\W?t\s+work|\[dead]")
_CURRENT_WORK = re.compile(r"(?im)^[ #*\d.]{0,12}current work\b")
_GOAL = re.compile(r"(?im)^[ #*<\d.]{0,12}(?:overall_)?goal\b")
_RESUMING = re.compile(
    r"(?m)^(?:Please c|C)ontinue the conversation from|^If you need specific details from before"
)
_BLANK_LINES = re.compile(r"\n(?:[ \t]*+\n)+")
_HEADING = re.compile(r"(?m)^## ")
_STANDS_ALONE = 50
_SHORT_CODE = 200
_OFFER_CHARS = 300
_QUESTION = re.compile("[?\uff1f\u061f]")
_WORD = re.compile(r"\w+")


def without_code(text: str) -> str:
    """Leave out the longer blocks of code, and the blank lines."""
    if "```" in text:
        text = _CODE_BLOCK.sub(lambda m: m[0] if len(m[1]) < _SHORT_CODE else "[code]", text)
    # Its headings must not pass for the brief's own.
    return _HEADING.sub("### ", _BLANK_LINES.sub("\n", text.strip()))


def is_longer(text: str, letters: int) -> bool:
    """Measure a text in any script. A wide character, as in Chinese, says about two letters."""
    return (
        len(text) > letters or len(text) + sum(east_asian_width(c) == "W" for c in text) > letters
    )


def asks(text: str) -> bool:
    """Tell whether a message ends with a question, or nearly."""
    return _QUESTION.search(text[-_OFFER_CHARS:]) is not None


def part_answered(text: str, reply: str) -> str:
    """Quote the end of a message, after the passage that the reply names, if it names one."""
    text = without_code(text)
    named, lines = _word_pairs(reply), text[:-_OFFER_CHARS].splitlines()
    at = next((n for n, line in enumerate(lines) if named & _word_pairs(line)), None)
    if at is None:
        return one_line(text if len(text) <= _OFFER_CHARS else f"…{text[-_OFFER_CHARS:]}")
    passage = shorten(one_line(" ".join(text.splitlines()[at:])), _OFFER_CHARS * 2 // 3)
    return f"{passage} …{one_line(text[-_OFFER_CHARS // 3 :])}"


def _word_pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(_WORD.findall(text.casefold())))


def state_of_work(summary: str) -> str:
    """An editor's summary from the heading on the work in hand, if it has one."""
    # A draft of the summary often comes first, and the editor's order to carry on last.
    headings = [_GOAL.search(summary), *_CURRENT_WORK.finditer(summary)]
    start = headings[-1].start() if headings[-1] else 0
    return _RESUMING.split(summary[start:])[0].strip()


def dead_end(text: str) -> str:
    """The sentence that gives up, between its neighbours if it cannot stand alone."""
    sentences = _SENTENCE_END.split(without_code(text))
    at = next((n for n, sentence in enumerate(sentences) if _DEAD_END.search(sentence)), 0)
    if len(sentences[at]) < _STANDS_ALONE:
        return without_markers(" ".join(sentences[max(at - 1, 0) : at + 2]))
    return without_markers(sentences[at])
