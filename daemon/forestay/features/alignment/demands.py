"""Reads what a constraint bans ("no X", "Y, not X") and what it asks for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from forestay.features.alignment.gist import FIRM, Gist
from forestay.features.alignment.grammar import cue, language_of
from forestay.features.alignment.vocabulary import Sense
from forestay.features.alignment.words import listed_stems, stems, stems_at

_MAX_LENGTH = 1000
_CLAUSE_END = re.compile(
    r"[.;!](?:\s|$)|(?<!scope):\s|[\n。；：，（）]|(?<!\w)\(|(?<!\()\)| [-–—] "
)
_LIST_MARK = re.compile(r"[,、]|(?<=\w)/(?=\w+(?![\w./]))")


@dataclass(frozen=True)
class Unit:
    """A phrase of the vocabulary, or else one stem."""

    stems: frozenset[str]
    senses: tuple[Sense, ...] = ()


Phrase = tuple[Unit, ...]


@dataclass(frozen=True)
class Ban:
    """Something banned. A task breaks it by filling every slot with one of that slot's phrases.

    "Never log names or emails" has the slots (log) and (names, emails).
    """

    slots: tuple[tuple[Phrase, ...], ...]
    against_change: bool = False
    against_additions: bool = False
    is_verb: bool = False
    """Whether its first slot is a deed, as in "never commit", and not a thing."""
    condition: str = ""
    """What follows the ban and limits it, such as "without asking"."""

    @property
    def units(self) -> list[Unit]:
        return [unit for slot in self.slots for phrase in slot for unit in phrase]


@dataclass(frozen=True)
class Demands:
    """A constraint as it was read. `preferred` is what it asks for in place of rivals."""

    bans: tuple[Ban, ...]
    asked: Gist
    preferred: Gist
    whole: Gist


@lru_cache(maxsize=1024)
def read_demands(description: str) -> Demands:
    text = description[:_MAX_LENGTH]
    language = language_of(text)
    bans: list[Ban] = []
    asked: list[str] = []
    for sentence in _CLAUSE_END.split(text):
        for clause in cue(language, "new_demand").split(sentence):
            ban, rest = _read_clause(clause, language)
            bans += [ban] if ban and ban.slots else []
            asked.append(rest)
    asking = Gist("\n".join(asked))
    for sense, _ in asking.senses("ruled_out_by"):
        topic = Unit(frozenset(), (Sense(sense.topic, "name"),))
        bans.append(Ban(slots=(((topic,),),)))
    choices = (each for each in asked if not cue(language, "inclusive").search(each))
    return Demands(tuple(bans), asking, Gist("\n".join(choices)), Gist(text))


def _read_clause(clause: str, language: str) -> tuple[Ban | None, str]:
    """Split a clause into its ban and the words in which it asks for something."""
    if found := cue(language, "frozen_after").search(clause):
        return _ban(clause[: found.start()], language, frozen=True), ""
    if found := cue(language, "banned_after").search(clause):
        return _ban(clause[: found.start()] or clause[found.end() :], language), ""
    if not (found := cue(language, "banned").search(clause)):
        return None, clause
    before, after = clause[: found.start()], clause[found.end() :]
    if language == "en" and re.match(r"(?i)\s*leaves?\b", after):
        return None, "never leave"
    banned, *excepted = cue(language, "exception").split(after, maxsplit=1)
    condition = after[len(banned) :].strip()
    listed, comma, tail = banned.rpartition(", ")
    if comma and len(tail.split()) > 3 and not cue(language, "conjunction").search(tail):
        banned, excepted = listed, [tail, *excepted]  # A clause of its own, not the end of a list.
    subject, _, last_word = before.rstrip().rpartition(" ")
    if cue(language, "modal").fullmatch(last_word):
        if subject.endswith(" and"):  # "Keys come from the vault and are never committed"
            subject = subject.split()[0]
        ban = _ban(banned, language, verb_first=True)
        slots = _ban(subject, language).slots + ban.slots
        return replace(ban, slots=slots, condition=condition), " ".join(excepted)
    verb_first = bool(cue(language, "before_verb").fullmatch(found[0]))
    ban = _ban(banned, language, verb_first)
    is_verb = verb_first and any(
        stems(" ".join(banned.split()[:1])) == [*u.stems] for u in ban.units
    )
    return replace(ban, is_verb=is_verb, condition=condition), " ".join([before, *excepted])


def _ban(text: str, language: str, verb_first: bool = False, frozen: bool = False) -> Ban:
    changing = cue(language, "changing")
    pieces = _split_outside_phrases(cue(language, "preposition"), text)
    verbs = re.match(r"\s*([\w-]+(?:(?:,| or| and) \w+)*) (?=\S)", pieces[0])
    if verb_first and verbs and not _opens_a_term(verbs[1], pieces[0]):
        frozen = bool(changing.match(text.lstrip()))
        pieces[:1] = ["" if frozen else verbs[1], pieces[0][verbs.end() :]]
    elif (verb := changing.match(text.lstrip())) and not _opens_a_term(verb[0], text):
        frozen, pieces[0] = True, changing.sub("", pieces[0])
    slots: list[tuple[Phrase, ...]] = []
    for previous, piece in pairwise(["", *pieces]):
        # "For training or for tuning" is one slot.
        continues = cue(language, "conjunction").fullmatch("".join(previous.split()[-1:]))
        slots.append((slots.pop() if continues else ()) + _slot(piece, language))
    return Ban(tuple(filter(None, slots)), frozen, bool(cue(language, "additional").search(text)))


def _slot(text: str, language: str) -> tuple[Phrase, ...]:
    listed = (
        each for part in _LIST_MARK.split(text) for each in cue(language, "conjunction").split(part)
    )
    return tuple(filter(None, map(_phrase, listed)))


def _opens_a_term(opening: str, text: str) -> bool:
    """Tell whether the opening is part of a term, as in "not npm or yarn" or "force push"."""
    last = len(Gist(opening).tokens) - 1
    return any(
        mention.span.start <= last
        and any(
            sense.role == "member" or (sense.role in FIRM and mention.span.stop > last + 1)
            for sense in mention.senses
        )
        for mention in Gist(text).mentions
    )


def _split_outside_phrases(separator: re.Pattern[str], text: str) -> list[str]:
    """Split text, keeping phrases such as "sign in" and "CSS in JS" whole."""
    gist = Gist(text)
    kept = [
        range(gist.tokens[each.span[0]].start, gist.tokens[each.span[-1]].end)
        for each in gist.mentions
        if len(each.span) > 1
    ]
    cuts = [
        cut for cut in separator.finditer(text) if not any(cut.start() in each for each in kept)
    ]
    starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def _phrase(text: str) -> Phrase:
    units = list(_units(Gist(text)))
    # In "no unsafe Rust", the language only says where.
    others = [unit for unit in units if all(sense.topic != "language" for sense in unit.senses)]
    return tuple(others if any(unit.senses for unit in others) else units)


def _units(gist: Gist) -> Iterator[Unit]:
    positioned = list(stems_at(gist.tokens))
    covered: set[int] = set()
    for mention in gist.mentions:
        senses = tuple(each for each in mention.senses if each.role in FIRM)
        if senses and mention.span:
            yield Unit(frozenset(stem for at, stem in positioned if at in mention.span), senses)
            # A pair of Chinese characters that reaches into the phrase is no word.
            before = [at for at, stem in positioned if not stem.isascii()]
            covered.update(mention.span, {mention.span.start - 1}.intersection(before))
    for at, stem in positioned:
        if at not in covered and stem not in listed_stems("vague"):
            yield Unit(frozenset([stem]))
