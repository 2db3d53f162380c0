"""Reads what a text is about: its stems, and the topics of the vocabulary that it touches."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from forestay.features.alignment.grammar import language_of
from forestay.features.alignment.vocabulary import Mention, Role, Sense, lineage, mentions, topics
from forestay.features.alignment.words import Token, is_everyday, stems, stems_at, tokens

FIRM: tuple[Role, ...] = ("name", "member", "implied", "sign")
_PROPER_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+\w*")


@dataclass(frozen=True)
class Gist:
    text: str

    @cached_property
    def tokens(self) -> list[Token]:
        return tokens(self.text)

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(stem for _, stem in stems_at(self.tokens))

    @cached_property
    def mentions(self) -> list[Mention]:
        found = list(mentions(self.text, self.tokens))
        for topic in topics().values():
            if topic.pattern and (match := topic.pattern.search(self.text)):
                found.append(Mention(range(0), match[0], (Sense(topic.name, "sign", match[0]),)))
        return found

    def senses(self, *roles: Role) -> Iterator[tuple[Sense, str]]:
        """Yield the senses in these roles, each with the words that it was read from."""
        for mention in self.mentions:
            yield from ((sense, mention.text) for sense in mention.senses if sense.role in roles)

    @cached_property
    def members(self) -> frozenset[str]:
        return frozenset(sense.member for sense, _ in self.senses("member", "implied", "sign"))

    @cached_property
    def topics(self) -> dict[str, float]:
        """Rate how surely each topic is touched, from 0 to 1."""
        weights: dict[str, float] = {}
        for sense, _ in self.senses("hint"):
            weights[sense.topic] = min(weights.get(sense.topic, 0.2) + 0.2, 0.8)
        if self.unknown_names:
            for topic in topics().values():
                if topic.open or topic.rivals:
                    weights.setdefault(topic.name, 0.3 if topic.open else 0.1)
        for sense, _ in self.senses(*FIRM, "ruled_out_by"):
            for name in lineage(sense.topic):
                weights[name] = max(weights.get(name, 0), 1 if name == sense.topic else 0.8)
        return weights

    @cached_property
    def unknown_share(self) -> float:
        """Give the share of its telling words that the vocabulary lacks, from 0 to 1."""
        telling = {stem for stem in self.stems if not is_everyday(stem)}
        known = {stem for _, words in self.senses(*FIRM, "ruled_out_by") for stem in stems(words)}
        return len(telling - known) / len(telling) if telling else 0

    @cached_property
    def unknown_names(self) -> list[str]:
        """List capitalised words that the vocabulary lacks, which are likely to be products."""
        if language_of(self.text) == "de":  # German capitalises every noun.
            return []
        known = " ".join(mention.text for mention in self.mentions)
        return [name for name in _PROPER_NAME.findall(self.text) if name not in known]
