"""General knowledge about software, so that "no cloud services" can be seen to cover Firebase.

Each table in the TOML files here is a topic. Its lists are separated by commas:

- `names`: what a constraint would call the topic as a whole.
- `members`: products of this kind. `a|b` are spellings of one, and in `a > b`, b implies a.
- `signs`: other things that amount to the topic.
- `hints`: words that merely tend to come up. They rank constraints and prove nothing.
- `ruled_out_by`: demands that exclude the topic, as "offline" excludes the network.
- `within`: wider topics that this one is a case of.
- `pattern`: a regular expression that counts as a sign.
- `rivals`: choosing one member excludes the others.
- `feature`: a product feature, which is off the plan unless the plan has it.
- `open`: a product that is listed nowhere may well belong here.

Plurals and accents need no entry. One with a capital, such as Go, is matched in that case only.
translations.toml adds to the lists in other languages, and versions.toml dates some features.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from forestay.features.alignment.words import Token, lemma, tokens

Role = Literal["name", "member", "implied", "sign", "hint", "ruled_out_by"]

_LONGEST_PHRASE = 8
_AFTER_A_VERB = {"the", "a", "an", "to", "through", "ahead", "back", "over", "with", "on", "all"}
_BEFORE_A_LANGUAGE = {"in", "to", "use", "no", "pure", "plain", "ansi", "only", "or", "and", "a"}


@dataclass(frozen=True)
class Topic:
    name: str
    within: tuple[str, ...]
    rivals: bool
    feature: bool
    open: bool
    pattern: re.Pattern[str] | None


@dataclass(frozen=True)
class Sense:
    """What a phrase can mean. `member` is the first spelling of the member or sign."""

    topic: str
    role: Role
    member: str = ""


@dataclass(frozen=True)
class Mention:
    """A phrase of the vocabulary, found at `span` among a text's tokens."""

    span: range
    text: str
    senses: tuple[Sense, ...]


@cache
def topics() -> dict[str, Topic]:
    return {
        name: Topic(
            name,
            tuple(_entries(table.get("within", ""))),
            table.get("rivals", False),
            table.get("feature", False),
            table.get("open", False),
            re.compile(table["pattern"], re.IGNORECASE) if "pattern" in table else None,
        )
        for name, table in _tables().items()
    }


@cache
def lineage(topic: str) -> frozenset[str]:
    """Return the topic and all that it lies within."""
    return frozenset([topic]).union(*map(lineage, topics()[topic].within))


def mentions(text: str, found: Sequence[Token]) -> Iterator[Mention]:
    """Find phrases from left to right. One hides those inside it: "log in" is not about logs."""
    phrases, openings = _index()
    keys = [lemma(token.text) for token in found]
    covered = 0
    for start, key in enumerate(keys):
        if key not in openings:
            continue
        for stop in range(min(start + _LONGEST_PHRASE, len(keys)), max(start, covered), -1):
            senses = tuple(
                sense
                for sense, exactly in phrases.get(tuple(keys[start:stop]), ())
                if not exactly or (exactly == found[start].text and _is_name(keys, start))
            )
            if senses:
                written = text[found[start].start : found[stop - 1].end]
                yield Mention(range(start, stop), written, senses)
                if any(sense.role not in ("hint", "ruled_out_by") for sense in senses):
                    covered = stop
                    break


def _is_name(keys: Sequence[str], at: int) -> bool:
    """Tell whether a word is a name, which it is not in "Go through the list" or "option C"."""
    if len(keys[at]) == 1:
        return at == 0 or keys[at - 1] in _BEFORE_A_LANGUAGE
    return at > 0 or _AFTER_A_VERB.isdisjoint(keys[1:2])


@cache
def releases() -> list[tuple[str, str, str]]:
    """List each product's versions, with the features that need them."""
    return [
        (product, version, feature)
        for product, versions in _read("versions").items()
        for version, features in versions.items()
        for feature in _entries(features)
    ]


@cache
def _tables() -> dict[str, dict[str, Any]]:
    tables = _read("stack") | _read("product") | _read("practice")
    for topic, translated in _read("translations").items():
        for key, entries in translated.items():
            tables[topic][key] = f"{tables[topic].get(key, '')}, {entries}"
    return tables


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__name__) / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def _index() -> tuple[dict[tuple[str, ...], list[tuple[Sense, str]]], frozenset[str]]:
    """Index each phrase's senses, with the case that it needs, and the phrases' first words."""
    phrases: dict[tuple[str, ...], list[tuple[Sense, str]]] = defaultdict(list)
    for topic, table in _tables().items():
        for phrase, sense in _senses(topic, table):
            words = phrase.split() if phrase.isascii() else [each.text for each in tokens(phrase)]
            key = tuple(map(lemma, words))
            phrases[key].append((sense, "" if phrase == phrase.lower() else phrase))
    return dict(phrases), frozenset(key[0] for key in phrases)


def _senses(topic: str, table: dict[str, Any]) -> Iterator[tuple[str, Sense]]:
    plain: dict[str, Role] = {"names": "name", "hints": "hint", "ruled_out_by": "ruled_out_by"}
    for key, role in plain.items():
        yield from ((phrase, Sense(topic, role)) for phrase in _entries(table.get(key, "")))
    spelt: dict[str, Role] = {"members": "member", "signs": "sign"}
    for key, role in spelt.items():
        for entry in _entries(table.get(key, "")):
            own, _, implying = entry.partition(">")
            spellings = _entries(own, "|")
            member = spellings[0].lower()
            yield from ((phrase, Sense(topic, role, member)) for phrase in spellings)
            yield from ((each, Sense(topic, "implied", member)) for each in _entries(implying, "|"))


def _entries(listed: str, separator: str = ",") -> list[str]:
    return [entry.strip() for entry in listed.split(separator) if entry.strip()]
