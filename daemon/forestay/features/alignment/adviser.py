"""Verdicts and drafts from the model where one is set, and from the heuristic otherwise."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import structlog

from forestay.base.text import compact_json
from forestay.core.runtime import Runtime
from forestay.features.alignment import heuristic
from forestay.features.alignment.llm import prompts
from forestay.features.alignment.llm.client import NoAnswerError, ask
from forestay.features.alignment.llm.prompts import Draft, DraftMilestone, Opinion
from forestay.features.alignment.model import Judgement, Outline, Proposal, RuleRelevance
from forestay.features.alignment.similarity import gist_of
from forestay.guards.model import Boundary

_MAX_BOUNDARIES = 30
# The rest of llm_timeout is for giving the fallback answer.
_MODEL_SHARE = 0.95

log = structlog.get_logger()


@dataclass(frozen=True)
class DraftAdvice:
    """`note` says who drafted the plan, or why the model did not. It is empty when none is set."""

    draft: Draft | None = None
    note: str = ""


class Adviser:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    async def judge(
        self, proposal: Proposal, outline: Outline | None, boundaries: Sequence[Boundary]
    ) -> Judgement:
        settings = self._runtime.settings
        deadline = time.monotonic() + _MODEL_SHARE * settings.llm_timeout
        fallback = await asyncio.to_thread(heuristic.judge, proposal, outline, boundaries)
        if not settings.llm_url or not (outline or boundaries):
            return fallback
        shown = _most_relevant(boundaries, fallback)
        case = prompts.case(proposal, outline, shown)
        try:
            seconds = deadline - time.monotonic()
            opinion = await ask(self._runtime, prompts.JUDGE, case, Opinion, seconds)
            return _adopt(opinion, shown, fallback)
        except NoAnswerError as cause:
            log.warning("llm_not_used", cause=str(cause))
            note = f"Fell back to the heuristic, because the LLM {cause}."
            return replace(fallback, evidence=(*fallback.evidence, note))

    async def draft(self, context: Mapping[str, Any]) -> DraftAdvice:
        settings = self._runtime.settings
        if not settings.llm_url:
            return DraftAdvice()
        facts = prompts.facts(compact_json(context))
        try:
            seconds = _MODEL_SHARE * settings.llm_timeout
            draft = await ask(self._runtime, prompts.DRAFT, facts, Draft, seconds)
        except NoAnswerError as cause:
            log.warning("llm_not_used", cause=str(cause))
            return DraftAdvice(note=f"Fell back to the heuristic draft, because the LLM {cause}.")
        await asyncio.to_thread(_add_missing, draft, context.get("keyFeatures", ()))
        return DraftAdvice(draft, "The LLM drafted it, so check it with the user.")


def _most_relevant(boundaries: Sequence[Boundary], fallback: Judgement) -> list[Boundary]:
    """In the plan's own order, so that a server can reuse its work on the prompt's opening."""
    ranked = [each.boundary for each in fallback.ranked]
    kept = set(list(dict.fromkeys([*ranked, *boundaries]))[:_MAX_BOUNDARIES])
    return [boundary for boundary in boundaries if boundary in kept]


def _adopt(opinion: Opinion, shown: Sequence[Boundary], fallback: Judgement) -> Judgement:
    if opinion.verdict == "unsure" and fallback.verdict == "conflict":
        raise NoAnswerError("could not tell")
    broken: list[Boundary] = []
    if opinion.verdict == "conflict":
        broken = [each for number, each in enumerate(shown, start=1) if number in opinion.broken]
        broken = broken or [each.boundary for each in fallback.ranked[:1]]
        if not broken:
            raise NoAnswerError("reported a conflict with no constraint")
    reason = opinion.reason or f"The LLM judged it {opinion.verdict}, and gave no reason."
    relevance = {each.boundary: each.relevance for each in fallback.ranked}
    ranked = [
        RuleRelevance(boundary, relevance.get(boundary, 0), reason if boundary in broken else None)
        for boundary in dict.fromkeys([*broken, *relevance])
    ]
    doubts = [
        f"The heuristic disagrees. {each.breach}"
        for each in fallback.conflicts[: heuristic.SHOWN]
        if each.boundary not in broken
    ]
    score = heuristic.score_for(opinion.verdict, 0.5)
    return Judgement(
        opinion.verdict, score, "llm", (reason, *doubts), tuple(ranked), fallback.nearest_work
    )


def _add_missing(draft: Draft, features: Sequence[str]) -> None:
    """Every key feature gets a milestone, whatever the model made of it."""
    written = [
        gist_of(each.description).stems for phase in draft.phases for each in phase.milestones
    ]
    for feature in filter(str.strip, features):
        wanted = gist_of(feature).stems
        if not (wanted and any(wanted <= stems for stems in written)):
            draft.phases[-1].milestones.append(DraftMilestone(description=feature))
