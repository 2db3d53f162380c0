"""Reads what a task wants, what it takes away, and what it only speaks of."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from forestay.features.alignment.gist import Gist
from forestay.features.alignment.grammar import cue, exchanges, language_of

# `moved` is the X of "convert X to Y" or "fix X": it is there already, and may or may not survive.
Stance = Literal["wanted", "moved", "removed", "shunned", "spoken_of"]
Part = tuple[Stance, str]

MAX_LENGTH = 4000

_CODE_BLOCK = re.compile(r"(?s)```.*?(?:```|\Z)")
_SENTENCE_END = re.compile(r"[.!?;:](?:\s|$)|[\n。；！？，]| [-–—] ")
# "Instead of X, do Y" turns back to what is wanted, but a list does not.
_TURNING_BACK = re.compile(r"(?i), (?!.{0,30}\b(?:or|and)\b)| (?:using|via) ")
_OPENING_CUES: tuple[Literal["removed", "shunned", "spoken_of", "wanted"], ...] = (
    "removed",
    "shunned",
    "spoken_of",
    "wanted",
)


@dataclass(frozen=True)
class Intent:
    """A task, read clause by clause. `background` gives its subject, and asks for nothing."""

    text: str
    background: str = ""

    @cached_property
    def language(self) -> str:
        return language_of(self._prose)

    @cached_property
    def parts(self) -> list[Part]:
        sentences = _SENTENCE_END.split(self._prose)
        clauses = (
            each for text in sentences for each in cue(self.language, "new_clause").split(text)
        )
        parts = (part for clause in clauses for part in _read_clause(clause, self.language))
        return [(stance, text) for stance, text in parts if text.strip()]

    @cached_property
    def whole(self) -> Gist:
        return Gist(self.text[:MAX_LENGTH])

    @cached_property
    def in_context(self) -> Gist:
        return self._with_background(self.whole)

    @cached_property
    def handled_in_context(self) -> Gist:
        return self._with_background(self.handled)

    @cached_property
    def wanted(self) -> Gist:
        return self._gist("wanted")

    @cached_property
    def handled(self) -> Gist:
        """Give the gist of what is wanted or moved."""
        return self._gist("wanted", "moved")

    @cached_property
    def touched(self) -> Gist:
        """Give the gist of what would be changed in any way."""
        return self._gist("wanted", "moved", "removed")

    @cached_property
    def _prose(self) -> str:
        return _CODE_BLOCK.sub("\n", self.text[: 8 * MAX_LENGTH])[:MAX_LENGTH]

    def _with_background(self, gist: Gist) -> Gist:
        return Gist(f"{gist.text}\n{self.background[:MAX_LENGTH]}") if self.background else gist

    def _gist(self, *stances: Stance) -> Gist:
        return Gist("\n".join(text for stance, text in self.parts if stance in stances))


def _read_clause(clause: str, language: str) -> Iterator[Part]:
    # Where the verb comes last, it governs all that went before.
    if closing := cue(language, "shunned_after").search(clause):
        yield "shunned", clause[: closing.end()]
        clause = clause[closing.end() :]
    elif closing := cue(language, "removed_after").search(clause):
        yield "removed", clause[: closing.end()]
        clause = clause[closing.end() :]
    cues = sorted(
        (found.start(), name)
        for name in _OPENING_CUES
        for found in cue(language, name).finditer(clause)
    )
    stance: Stance = "wanted"
    start = 0
    for at, name in cues:
        # Under "do not", a later "remove" is no removal.
        if name != "removed" or stance not in ("shunned", "spoken_of"):
            yield from _refine(stance, clause[start:at], language)
            stance, start = name, at
    yield from _refine(stance, clause[start:], language)


def _refine(stance: Stance, text: str, language: str) -> Iterator[Part]:
    if stance in ("removed", "shunned") and (turn := _TURNING_BACK.search(text)):
        yield stance, text[: turn.start()]
        stance, text = "wanted", text[turn.end() :]
    if stance != "wanted":
        yield stance, text
        return
    found = (exchange for pattern in exchanges(language) if (exchange := pattern.search(text)))
    if exchange := next(found, None):
        yield "wanted", text[: exchange.start()]
        sides = exchange.groupdict()
        if "moved" in sides:
            yield "moved", exchange[0].replace(sides.get("removed", ""), "")
        if "removed" in sides:
            yield "removed", "replace " + sides["removed"]
        text = text[exchange.end() :]
    elif (opening := cue(language, "presupposing").match(text)) and not (
        cue(language, "adopting").fullmatch(opening["verb"])
    ):
        yield "wanted", opening["verb"]
        yield "moved", text  # Whole, so that the verb still governs its object.
        text = text[opening.end() :]
    outgoing = cue(language, "outgoing")
    yield from (("moved", each) for each in outgoing.findall(text))
    yield "wanted", outgoing.sub("", text)
