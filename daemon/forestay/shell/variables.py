"""Fills in the variables that a shell line sets itself, by an assignment or a `for` loop."""

import re
from collections.abc import Iterator, Sequence

from forestay.shell.syntax import Word

_ASSIGNMENT = re.compile(r"(?s)([A-Za-z_]\w*)=(.*)")
_USE = re.compile(r"\$(?:\{(\w+)\}|(\w+))")
_LONGEST_WORD = 500
_MOST_VALUES = 20


class Variables:
    """A loop's variable stands for all its values at once, as if they were operands."""

    def __init__(self) -> None:
        self._values: dict[str, list[str]] = {}

    def note(self, words: Sequence[Word]) -> None:
        """Remember what a command sets. Pass its words with their variables filled in."""
        texts = [word.text for word in words]
        if texts[:1] in (["do"], ["then"], ["export"], ["local"]):
            del texts[0]
        if texts[:1] == ["for"] and texts[2:3] == ["in"]:
            self._set(texts[1], texts[3:])
        elif all(assignments := [_ASSIGNMENT.fullmatch(text) for text in texts]):
            for found in filter(None, assignments):
                self._set(found[1], [found[2]])

    def filled(self, words: Sequence[Word]) -> list[Word]:
        if not self._values:
            return list(words)
        return [Word(text, word.quoted) for word in words for text in self.spellings(word.text)]

    def spellings(self, text: str) -> Iterator[str]:
        """Yield a word once for each value of its variables. Prose and code stay as they are."""
        if len(text) > _LONGEST_WORD or "$" not in text or " " in text:
            yield text
            return
        counts = (len(self._values.get(use[1] or use[2], "")) for use in _USE.finditer(text))
        for turn in range(max([1, *counts])):
            yield self._at_turn(text, turn)

    def _at_turn(self, text: str, turn: int) -> str:
        def value(use: re.Match[str]) -> str:
            values = self._values.get(use[1] or use[2], [use[0]])
            return values[turn % len(values)]

        filled = _USE.sub(value, text)
        return filled if len(filled) <= _LONGEST_WORD else text

    def _set(self, name: str, values: list[str]) -> None:
        if values and not any("$(" in each or each.startswith("(") for each in values):
            self._values[name] = values[:_MOST_VALUES]
        else:
            self._values.pop(name, None)
