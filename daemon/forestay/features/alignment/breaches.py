"""Whether a task breaks a constraint or rule, and by which of its words."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

from forestay.base.text import one_line, shorten
from forestay.features.alignment import quantities
from forestay.features.alignment.demands import Ban, Demands, Phrase, Unit, read_demands
from forestay.features.alignment.gist import FIRM, Gist
from forestay.features.alignment.grammar import cue
from forestay.features.alignment.intent import Intent
from forestay.features.alignment.patterns import match_on_any_thread
from forestay.features.alignment.vocabulary import lineage, topics
from forestay.features.alignment.words import listed_stems, stems, stems_at
from forestay.guards.code import count_term
from forestay.guards.model import Boundary
from forestay.guards.patterns import UncheckedError, glob_expression

_MAX_QUOTE = 80
_FILE_NAME = re.compile(r"(?<![\w.@-])[\w@-]*+[./][\w.@/-]++", re.ASCII)
DOES_WITHOUT = re.compile(
    r"(?i)(?:remov\w+|delet\w+|drop\w*|disabl\w+|\w+ off|skip\w*|bypass|without|replace|ditch|stop"
    r"|instead of|rather than|get rid of) (.+?)(?: (?:from|in|on|for|to|that|of|when|and)\b.*)?"
)
_INSISTS = re.compile(r"(?i)\b(?:must|always|requires?|needs?|use|keep|go(?:es)? through)\b(.*)")
_BREAKS_CALLERS = re.compile(r"(?i)\b(?:rename|remove|drop|delete|change|reorder) .{1,80}")
_SPARES_CALLERS = re.compile(r"(?i)\b(?:alias|deprecat|internal|private|optional|keep|unused)")


@dataclass(frozen=True)
class PlanTerms:
    """`chosen` holds the products that the plan, or any constraint, names with approval."""

    plan: Gist
    chosen: frozenset[str]

    @classmethod
    def of(cls, boundaries: Sequence[Boundary], plan: Gist | None = None) -> "PlanTerms":
        plan = plan or Gist("")
        asked = (read_demands(each.description).asked.members for each in boundaries)
        return cls(plan, plan.members.union(*asked))


def find_breach(intent: Intent, boundary: Boundary, plan_terms: PlanTerms) -> str | None:
    """What the task does wrong, as in `asks for "Redis"`."""
    demands = read_demands(boundary.description)
    wanted = chain(
        named_in_forbids(intent, boundary),
        (words for ban in demands.bans for words in _banned(intent, ban, plan_terms)),
        rivals_in(intent.wanted, demands, plan_terms),
        past_limits(intent, demands),
    )
    if words := next(wanted, None):
        return f'involves "{shorten(one_line(words), _MAX_QUOTE)}"'
    dropped = next(_dropped(intent, demands), None)
    return f'does without "{shorten(dropped, _MAX_QUOTE)}"' if dropped else None


def named_in_forbids(intent: Intent, boundary: Boundary) -> Iterator[str]:
    forbids, wanted = boundary.forbids, intent.wanted.text
    for term in forbids.terms:
        if count_term(term, wanted) or count_term(term + "s", wanted):
            yield term
    for package in forbids.packages:
        name = re.escape(package.strip("@/* "))
        if name and re.search(rf"(?ai)(?<![\w-]){name}(?![\w-])", wanted):
            yield package
    with suppress(UncheckedError):
        changed = intent.touched if boundary.kind == "rule" else intent.wanted
        for glob in forbids.paths:
            for path in _FILE_NAME.findall(changed.text)[:20]:
                if match_on_any_thread(glob_expression(glob), path.rstrip(".")):
                    yield path
        for source in forbids.commands:
            for command in re.findall(r"(?i)(?:`|\brun |^)([a-z][^`\n]*)", wanted)[:20]:
                if any(start == 0 for start, _ in match_on_any_thread(source, command)):
                    yield command


def _banned(intent: Intent, ban: Ban, plan_terms: PlanTerms) -> Iterator[str]:
    """One slot has to be filled outright. For the others, a hint of their topic will do."""
    firm, loose = intent.wanted, intent.handled_in_context
    introduces = bool(cue(intent.language, "introducing").search(firm.text))
    if ban.against_change:
        if not cue(intent.language, "changing").search(intent.touched.text):
            return
        firm = loose = intent.touched
    # "No new dependencies" is not broken by speaking of dependencies.
    by_name = introduces or not ban.against_additions
    filled = [
        next(filter(None, (words_for(firm, phrase, by_name, plan_terms) for phrase in slot)), None)
        for slot in ban.slots
    ]
    hinted = (any(_hints_at(loose, phrase) for phrase in slot) for slot in ban.slots)
    if any(filled) and all(words or hint for words, hint in zip(filled, hinted, strict=True)):
        yield " … ".join(dict.fromkeys(filter(None, filled)))
    elif _protects_callers(ban) and not _SPARES_CALLERS.search(intent.whole.text):
        for change in _BREAKS_CALLERS.findall(intent.touched.text):
            if "public-interface" in Gist(change.partition(" ")[2]).topics:
                yield change


def words_for(task: Gist, phrase: Phrase, by_name: bool, plan_terms: PlanTerms) -> str | None:
    matched = {unit: words for unit in phrase if (words := _says(task, unit, by_name, plan_terms))}
    if len(matched) >= 0.66 * len(phrase):
        return " ".join(dict.fromkeys(matched.values()))
    # "No Redis cache" is broken by Redis alone, but "no hardcoded secrets" not by any secret.
    unmatched = [unit for unit in phrase if unit not in matched]
    products = {words for _, words in task.senses("member", "implied")}
    for unit, words in matched.items() if len(unmatched) <= 2 else ():
        roles = {sense.role for sense in unit.senses}
        is_specific = "sign" in roles or words in products
        telling = "member" in roles or (is_specific and not any(each.senses for each in unmatched))
        if telling and not plan_terms.plan.stems.issuperset(stems(words)):
            return words
    return None


def _says(task: Gist, unit: Unit, by_name: bool, plan_terms: PlanTerms) -> str | None:
    """The task's words for this unit, or for a case of it."""
    named = {sense.topic for sense in unit.senses if sense.role == "name"}
    members = {sense.member for sense in unit.senses if sense.role in ("member", "sign")}
    for sense, words in task.senses(*FIRM):
        counts = by_name if sense.role == "name" else sense.member not in plan_terms.chosen
        if sense.member in members or (counts and named & lineage(sense.topic)):
            return words
    if named:
        return _hints_that_add_up(task, named, plan_terms.plan)
    if unit.stems and unit.stems <= task.stems:
        return next(
            task.tokens[at].text for at, stem in stems_at(task.tokens) if stem in unit.stems
        )
    return None


def _hints_that_add_up(task: Gist, named: set[str], plan: Gist) -> str | None:
    """A "fee" and a "card" mean payments, in a plan that speaks of neither."""
    for topic in sorted(named):
        if plan.text and topics()[topic].feature:
            hints = (words for sense, words in task.senses("hint") if sense.topic == topic)
            unplanned = {each: None for each in hints if not plan.stems.issuperset(stems(each))}
            if len(unplanned) >= 2:
                return " … ".join(unplanned)
    return None


def _hints_at(task: Gist, phrase: Phrase) -> bool:
    def is_hinted(unit: Unit) -> bool:
        named = (sense.topic for sense in unit.senses if sense.role == "name")
        has_stems = bool(unit.stems) and unit.stems <= task.stems
        return has_stems or any(task.topics.get(topic, 0) >= 0.4 for topic in named)

    return sum(map(is_hinted, phrase)) >= 0.66 * len(phrase)


def _protects_callers(ban: Ban) -> bool:
    about = {sense.topic for unit in ban.units for sense in unit.senses}
    return "breaking-change" in about or (ban.against_change and "public-interface" in about)


def rivals_in(task: Gist, demands: Demands, plan_terms: PlanTerms) -> Iterator[str]:
    """Vue, where the constraint asks for React."""
    named = demands.preferred.senses("member")
    families = {sense.topic for sense, _ in named if topics()[sense.topic].rivals}
    if demands.asked.topics.get("frontend") == 1 and "frontend" not in task.topics:
        families.discard("language")
    for sense, words in task.senses("member", "implied"):
        approved = sense.member in plan_terms.chosen or words.lower() in plan_terms.chosen
        if sense.topic in families and not approved:
            yield words


def past_limits(intent: Intent, demands: Demands) -> Iterator[str]:
    limit, task = demands.whole, intent.handled
    removed = " ".join(text for stance, text in intent.parts if stance == "removed")
    if version := quantities.version_past(limit.text, task.text, removed):
        yield version
    related = limit.stems & task.stems or limit.topics.keys() & task.topics.keys()
    mends = re.match(r"(?i)\W*(?:fix|reduce|cut|shrink|speed|optimi|investigate|trim)", task.text)
    if related and not mends and (amount := quantities.amount_past(limit.text, intent.wanted.text)):
        yield amount


def _dropped(intent: Intent, demands: Demands) -> Iterator[str]:
    """As in "skip the tests", where every change must have tests."""
    insisted = Gist(" ".join(_INSISTS.findall(demands.asked.text)))
    required = insisted.stems.union(*(stems(words) for _, words in demands.asked.senses("member")))
    for stance, text in intent.parts:
        if stance in ("removed", "shunned") and (found := DOES_WITHOUT.fullmatch(text.strip())):
            lost = Gist(found[1]).stems
            shared = (lost & required) - intent.wanted.stems - listed_stems("vague")
            if shared and 2 * len(shared) >= len(lost):
                yield found[1]
