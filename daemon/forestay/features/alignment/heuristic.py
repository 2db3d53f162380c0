"""Verdicts without a model. Where the wording settles nothing, the verdict is `unsure`."""

import re
from collections.abc import Sequence
from functools import lru_cache

from forestay.base.text import one_line, shorten
from forestay.features.alignment import coverage, quantities
from forestay.features.alignment.breaches import PlanTerms, find_breach
from forestay.features.alignment.demands import read_demands
from forestay.features.alignment.gist import Gist
from forestay.features.alignment.intent import Intent
from forestay.features.alignment.model import (
    Judgement,
    Outline,
    PlannedWork,
    Proposal,
    RuleRelevance,
    Verdict,
)
from forestay.features.alignment.similarity import MIN_RELEVANCE, gist_of, relevances
from forestay.guards.model import Boundary

SCORES: dict[Verdict, range] = {
    "conflict": range(5, 11),
    "off_plan": range(15, 26),
    "unsure": range(30, 66),
    "aligned": range(75, 101),
}
SHOWN = 5

_MAX_PLAN_LENGTH = 40_000
_MAX_QUOTE = 300
_RATIONALE_WEIGHT = 0.4
_AMOUNT_WEIGHT = 1.5
_UNKNOWN_WEIGHT = 0.45  # Less than one hint of a topic is worth.


def judge(proposal: Proposal, outline: Outline | None, boundaries: Sequence[Boundary]) -> Judgement:
    intent = _intent_of(proposal)
    plan_terms = _plan_terms(outline, boundaries)
    related = _related(intent, boundaries, plan_terms)
    if breaches := [each.breach for each in related if each.breach]:
        return _judgement("conflict", 1 / len(breaches), breaches[:SHOWN], related)
    if outline is None:
        evidence = (
            "It breaks no constraint or rule by its wording, and there is no plan to compare."
        )
        return _judgement("unsure", 0.5, [evidence], related)

    subject = Intent(intent.in_context.text) if proposal.kind == "decision" else intent
    found = coverage.measure(subject, outline, plan_terms)
    title = shorten(found.nearest.title, _MAX_QUOTE) if found.nearest else ""
    near = [f'The nearest planned work is "{title}".'] if title else []
    if found.foreign and proposal.kind != "decision":
        return _judgement("off_plan", found.share, [found.foreign], related)
    if found.planned and not _is_suspect(intent, boundaries, plan_terms):
        evidence = (
            f"{found.share:.0%} of its key words are in the plan, and it names nothing banned."
        )
        return _judgement("aligned", found.share, [evidence, *near], related, found.nearest)
    evidence = "The wording settles nothing. Judge it yourself against the constraints shown."
    return _judgement("unsure", found.share, [evidence, *near], related, found.nearest)


def score_for(verdict: Verdict, strength: float) -> int:
    scores = SCORES[verdict]
    return scores[round(strength * (len(scores) - 1))]


def _intent_of(proposal: Proposal) -> Intent:
    """To answer a question with yes is to propose what it asks."""
    if proposal.kind == "decision" and re.match(r"(?i)\W*yes\b", proposal.text):
        return Intent(f"{proposal.background}\n{proposal.text}")
    return Intent(proposal.text, proposal.background)


def _plan_terms(outline: Outline | None, boundaries: Sequence[Boundary]) -> PlanTerms:
    plan = _plan_gist(coverage.plan_text(outline)[:_MAX_PLAN_LENGTH] if outline else "")
    return PlanTerms.of(boundaries, plan)


@lru_cache(maxsize=8)
def _plan_gist(text: str) -> Gist:
    """Without what the plan names only to leave it behind."""
    return Gist("\n".join(Intent(line).handled.text for line in text.splitlines()))


def _related(
    intent: Intent, boundaries: Sequence[Boundary], plan_terms: PlanTerms
) -> list[RuleRelevance]:
    """Breaches first, then by relevance."""
    query = intent.in_context
    by_description = relevances(query, [_described(each) for each in boundaries])
    by_rationale = relevances(query, [gist_of(each.rationale) for each in boundaries])
    related = []
    for boundary, described, reasoned in zip(boundaries, by_description, by_rationale, strict=True):
        relevance = described + _RATIONALE_WEIGHT * reasoned
        if quantities.comparable(read_demands(boundary.description).whole.text, query.text):
            relevance += _AMOUNT_WEIGHT
        deed = find_breach(intent, boundary, plan_terms)
        quoted = shorten(one_line(boundary.description), _MAX_QUOTE)
        breach = deed and f'It {deed}, against the {boundary.kind} "{quoted}"'
        related.append(RuleRelevance(boundary, round(relevance, 2), breach))
    return sorted(related, key=lambda each: (not each.breach, -_suspicion(each)))


def _suspicion(each: RuleRelevance) -> float:
    """Finding no link to a task says little where the vocabulary lacks the constraint's words."""
    unknown = read_demands(each.boundary.description).whole.unknown_share
    return each.relevance + _UNKNOWN_WEIGHT * unknown


def _described(boundary: Boundary) -> Gist:
    return gist_of(
        " ".join([boundary.description, *boundary.forbids.terms, *boundary.forbids.packages])
    )


def _is_suspect(intent: Intent, boundaries: Sequence[Boundary], plan_terms: PlanTerms) -> bool:
    """Whether the task wants something unplanned that lies close to what is banned."""
    wanted, plan = intent.wanted, plan_terms.plan
    bans = (ban for boundary in boundaries for ban in read_demands(boundary.description).bans)
    units = [unit for ban in bans for unit in ban.units]
    named = {sense.topic for unit in units for sense in unit.senses if sense.role == "name"}
    return any(unit.stems & wanted.stems - plan.stems for unit in units) or any(
        wanted.topics.get(topic, 0) > plan.topics.get(topic, 0) for topic in named
    )


def _judgement(
    verdict: Verdict,
    strength: float,
    evidence: Sequence[str],
    related: Sequence[RuleRelevance],
    nearest: PlannedWork | None = None,
) -> Judgement:
    """When in doubt, even a constraint that shares nothing with the task may be the one."""
    shown = [
        each
        for at, each in enumerate(related)
        if each.breach
        or (at < SHOWN and (each.relevance >= MIN_RELEVANCE or verdict in ("unsure", "off_plan")))
    ]
    score = score_for(verdict, strength)
    return Judgement(verdict, score, "heuristic", tuple(evidence), tuple(shown), nearest)
