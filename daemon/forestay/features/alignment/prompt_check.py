"""Checks a user's prompt against the rules, and speaks only of what it plainly asks for.

A task that an agent submits is one statement of intent. A prompt is mostly questions, reports and
pasted text, and a false notice costs the user a turn. So only its orders are read, one at a time,
and no hint of a topic counts as evidence.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from forestay.features.alignment import breaches
from forestay.features.alignment.breaches import DOES_WITHOUT, PlanTerms
from forestay.features.alignment.demands import Ban, Demands, Phrase, read_demands
from forestay.features.alignment.gist import Gist
from forestay.features.alignment.grammar import cue
from forestay.features.alignment.intent import Intent
from forestay.features.alignment.orders import clauses, orders
from forestay.features.alignment.words import listed_stems, stems
from forestay.guards.model import Boundary

_MOST_ORDERS = 40
_OBJECT_CHARS = 40
_SKIPS = re.compile(r"(?i)skip|bypass|without|disabl|\w+ off")
_ASIDE = re.compile(r"(?i),.*| (?:this|here|today)\b.*")
_CHOICE = re.compile(r"(?i)\b(?:use|using|with|in|into|to|add|install|try) (?=((?:\S+ ?){1,3}))")
_NARROWS = re.compile(r"(?i)(?:that|which|without|until|before|unless|when|if)\b")
_REMOVES = re.compile(r"(?i)(?:never|not|n['’]t) (?:delete|remove|drop) (?!or |and )")
_CONSENT = re.compile(r"(?i)without .*\b(?:ask|approv|permi|consent|confirm|discuss)")


def conflicts(prompt: str, boundaries: Sequence[Boundary]) -> list[Boundary]:
    """List the constraints and rules that the prompt plainly asks to break."""
    if not boundaries:
        return []
    asked = [Intent(order) for order in islice(orders(prompt), _MOST_ORDERS)]
    terms = PlanTerms.of(boundaries)
    return [each for each in boundaries if any(_breaks(order, each, terms) for order in asked)]


def warm_up() -> None:
    """Load the vocabulary and compile the cues, so that a hook with a deadline need not."""
    conflicts("Add a web page", [Boundary("", "Never use a browser")])


def _breaks(order: Intent, boundary: Boundary, terms: PlanTerms) -> bool:
    demands = read_demands(boundary.description)
    # "Never delete a test" is not broken by every change to one.
    only_removal = _REMOVES.search(boundary.description) and not _is_removal(order)
    bans = [ban for ban in demands.bans if not (ban.against_change and only_removal)]
    chosen = " ".join(_CHOICE.findall(order.text)).lower()
    rivals = breaches.rivals_in(order.wanted, demands, terms)
    return any(
        chain(
            breaches.named_in_forbids(order, boundary),
            (_applies(ban, order) and _is_banned(order, ban, terms) for ban in bans),
            (rival.lower() in chosen for rival in rivals),
            breaches.past_limits(order, demands),
            _skipped(order, demands),
        )
    )


def _is_removal(order: Intent) -> bool:
    return any(stance == "removed" for stance, _ in order.parts)


def _applies(ban: Ban, order: Intent) -> bool:
    """Tell whether the order meets the ban's condition: "never commit without a review"."""
    if not _NARROWS.match(ban.condition):
        return True
    if _CONSENT.match(ban.condition):
        # "Commit this" is the consent. To name a thing is not to know that it is new, or frozen.
        return ban.against_additions or ban.against_change
    needed = set(stems(ban.condition))
    return 2 * len(needed & order.whole.stems) >= max(len(needed), 1)


def _is_banned(order: Intent, ban: Ban, terms: PlanTerms) -> bool:
    """Tell whether the order fills every slot outright, each with words of its own."""
    task = _banned_part(order, ban)
    by_name = not ban.against_additions or bool(
        cue(order.language, "introducing").search(task.text)
    )
    filled: list[str] = []
    for slot in ban.slots:
        said = (breaches.words_for(task, phrase, by_name, terms) for phrase in slot)
        # After the banned verb, the rule's own words will do: "git push origin main".
        filled.append(next(filter(None, said), "") or (_same_words(task, slot) if filled else ""))
    if not all(filled) or len(set(filled)) < len(filled):
        return False
    if ban.is_verb and len(filled) > 1 and order.language == "en":
        return _go_together(order, filled)
    is_common_word = len(stems(" ".join(filled))) == 1 and not _is_product(filled[0])
    if is_common_word and order.language == "en" and not ban.against_change:
        return _is_the_deed(order, ban, filled[0])
    return True


def _banned_part(order: Intent, ban: Ban) -> Gist:
    """Choose the part of the order in which a breach would show."""
    if ban.against_change:
        changes = cue(order.language, "changing").search(order.touched.text)
        return order.touched if changes else Gist("")
    verbs = {stem for phrase in ban.slots[0] for unit in phrase for stem in unit.stems}
    removals = cue(order.language, "removed").findall(order.touched.text)
    if verbs.intersection(stems(" ".join(removals))):
        return order.touched
    leads = len(ban.slots) > 1 and verbs.intersection(stems(order.text)[:1])
    return order.handled if leads else order.wanted


def _go_together(order: Intent, filled: list[str]) -> bool:
    """Tell whether a verb governs its object. In "rebase on main and push" it does not."""
    verb, *objects = (set(stems(words)) for words in filled)
    for clause in clauses(order.text):
        said = stems(clause)
        at = next((at for at, stem in enumerate(said) if stem in verb), None)
        if at is not None and all(each & set(said[at:]) for each in objects):
            return True
    return False


def _is_the_deed(order: Intent, ban: Ban, word: str) -> bool:
    """Tell whether a word is what the order does or makes. In "read the commit" it is neither."""
    for clause in clauses(order.text.lower()):
        verb, _, rest = clause.removeprefix("git ").partition(" ")
        makes = verb == "use" or cue("en", "introducing").fullmatch(verb)
        if not ban.is_verb and (makes or cue("en", "starting").match(f"{verb} a")):
            verb += " " + cue("en", "preposition").split(rest)[0][:_OBJECT_CHARS]
        if re.search(rf"(?<![\w-]){re.escape(word.lower())}(?![\w-])", verb):
            return True
    return False


def _is_product(words: str) -> bool:
    return any(Gist(words).senses("member", "implied"))


def _same_words(task: Gist, slot: Sequence[Phrase]) -> str:
    said = ({stem for unit in phrase for stem in unit.stems} for phrase in slot)
    return next((" ".join(sorted(each)) for each in said if each and each <= task.stems), "")


def _skipped(order: Intent, demands: Demands) -> Iterator[str]:
    """Yield what the order does without, if the rule asks for all of it."""
    required = set(stems(cue("en", "exception").split(demands.asked.text)[0])) - order.wanted.stems
    for stance, text in order.parts:
        if stance in ("removed", "shunned") and (found := DOES_WITHOUT.fullmatch(text.strip())):
            lost = set(stems(_ASIDE.sub("", found[1]))) - listed_stems("vague")
            # To remove a test or a branch is everyday work. To skip the tests is not.
            is_telling = _SKIPS.match(text.strip()) or len(lost) > 1 or _is_product(found[1])
            if lost and lost <= required and is_telling:
                yield found[1]
