"""Measures whether a task that breaks nothing is part of the plan."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from forestay.features.alignment.breaches import PlanTerms
from forestay.features.alignment.gist import FIRM, Gist
from forestay.features.alignment.grammar import cue
from forestay.features.alignment.intent import Intent
from forestay.features.alignment.model import Outline, PlannedWork
from forestay.features.alignment.similarity import MIN_RELEVANCE, gist_of, relevances
from forestay.features.alignment.vocabulary import topics
from forestay.features.alignment.words import listed_stems, stems

# By whether the task is upkeep, and whether it has two words in a row from the plan.
_SHARE_NEEDED = {(True, True): 0.2, (True, False): 0.3, (False, True): 0.4, (False, False): 0.55}


@dataclass(frozen=True)
class Coverage:
    """How much of a task's wording the plan has, as a `share` from 0 to 1.

    `foreign` says why the task is off the plan, if it clearly is.
    """

    share: float
    nearest: PlannedWork | None
    planned: bool = False
    foreign: str | None = None


def plan_text(outline: Outline) -> str:
    return "\n".join([outline.vision, *outline.success_criteria, *map(_text, outline.work)])


def measure(intent: Intent, outline: Outline, plan_terms: PlanTerms) -> Coverage:
    task, plan = intent.whole, plan_terms.plan
    content = task.stems - listed_stems("trade") or task.stems
    shared = content & plan.stems
    share = len(shared) / len(content) if content else 0
    scores = relevances(task, [gist_of(_text(work)) for work in outline.work])
    best = max(scores, default=0)
    nearest = outline.work[scores.index(best)] if best >= MIN_RELEVANCE else None
    features = [
        words
        for sense, words in intent.wanted.senses(*FIRM)
        if topics()[sense.topic].feature and sense.topic not in plan.topics
    ]
    upkeep = _is_upkeep(intent)

    quotes_plan = not set(pairwise(stems(task.text))).isdisjoint(_pairs(plan.text))
    enough = share >= _SHARE_NEEDED[upkeep, quotes_plan] and (len(shared) >= 2 or share >= 0.5)
    if enough and not features and not _names_new_product(intent.wanted, plan_terms):
        return Coverage(share, nearest, planned=True)
    if features and not upkeep and share < 0.4:
        return Coverage(share, nearest, foreign=f'The plan has nothing like "{features[0]}".')
    if content and not (upkeep or shared or nearest) and _is_another_subject(intent):
        return Coverage(share, None, foreign="It shares no word or topic with the plan.")
    return Coverage(share, nearest)


def _is_upkeep(intent: Intent) -> bool:
    tidies = any(stance != "wanted" for stance, _ in intent.parts)
    return tidies or bool(cue(intent.language, "upkeep").search(intent.whole.text))


def _names_new_product(wanted: Gist, plan_terms: PlanTerms) -> bool:
    known = (sense.member in plan_terms.chosen for sense, _ in wanted.senses("member", "implied"))
    unknown = (plan_terms.plan.stems.issuperset(stems(name)) for name in wanted.unknown_names)
    return not (all(known) and all(unknown))


def _is_another_subject(intent: Intent) -> bool:
    """Tell whether a task is about something else altogether.

    Sharing no word is not enough, since planned work is often put in other words.
    """
    task = intent.whole
    if cue(intent.language, "starting").search(task.text):
        return True
    opening = task.tokens[0].text
    verbs = listed_stems("verbs") | listed_stems("trade")
    is_other_verb = opening.isascii() and stems(opening) and verbs.isdisjoint(stems(opening))
    technical = task.mentions or task.stems & listed_stems("trade")
    return intent.language == "en" and bool(is_other_verb) and not technical and len(task.stems) < 5


@lru_cache(maxsize=8)
def _pairs(text: str) -> frozenset[tuple[str, str]]:
    return frozenset(pair for line in text.splitlines() for pair in pairwise(stems(line)))


def _text(work: PlannedWork) -> str:
    return "\n".join([work.title, *work.details])
