"""Cuts what the rules have marked as noise, and undoes cuts."""

from collections.abc import Iterable, Sequence

from forestay.base.errors import ForestayError
from forestay.base.text import shorten
from forestay.core.scope import Scope
from forestay.features.context import noise, rules
from forestay.features.context.model import Message, NewCut, Session, Status
from forestay.features.context.store import cuts, messages, sessions

# Every other client's write waits for this one. The next message sets off the rest.
_MOST_AUTOMATIC_CUTS = 2000


def prune_if_noisy(scope: Scope, session: Session) -> int:
    if not sessions.is_noisier_than(scope.tx, session.id, scope.settings.noise_percent):
        return 0
    due = noise_cuts(messages.noise(scope.tx, session.id, _MOST_AUTOMATIC_CUTS))
    return len(cuts.apply(scope.tx, session.project_id, due, scope.now))


def noise_cuts(marked: Iterable[Message]) -> list[NewCut]:
    return [cut for m in marked if m.rule and (cut := noise.cut_for(m, m.rule))]


def apply(scope: Scope, planned: Sequence[NewCut]) -> list[tuple[str, NewCut]]:
    """Make cuts that were planned outside this transaction. Gives each with its public id."""
    unchanged = messages.unchanged(scope.tx, [cut.message for cut in planned])
    due = [cut for cut in planned if cut.message.id in unchanged]
    return list(zip(cuts.apply(scope.tx, scope.project_id, due, scope.now), due, strict=True))


def revive(scope: Scope, planned: Sequence[Message]) -> None:
    unchanged = messages.unchanged(scope.tx, planned)
    for message in planned:
        if message.id in unchanged:
            cuts.lift(scope.tx, message, "replaced")
            if message.rule in rules.STRUCTURAL:
                messages.set_status(scope.tx, message.id, "live", None, 0)


def mark(scope: Scope, message: Message, status: Status) -> None:
    """Override every rule. A cut message that is marked `keep` or `live` comes back."""
    is_noise = status in ("dead", "candidate")
    if message.cut_id and not is_noise:
        cuts.lift(scope.tx, message, "restored")
    noise_tokens = message.live_tokens if is_noise else 0
    # A pin must not wipe out the promise that no rule cuts a restored message again.
    was_restored = message.cut_id or message.rule == rules.RESTORED
    rule = rules.RESTORED if was_restored and not is_noise else rules.MARKED
    messages.set_status(scope.tx, message.id, status, rule, noise_tokens)


def restore(scope: Scope, cut_id: str) -> Message:
    """Bring a cut's message back whole, whichever cut covers it by now."""
    cut = cuts.find(scope.tx, scope.project_id, cut_id)
    if cut is None and cuts.was_purged(scope.tx, scope.project_id, cut_id):
        raise ForestayError(
            "purged",
            f"Cut {cut_id} has expired and its text was purged, so it cannot be restored. "
            "Raise the `retention` setting to keep cuts for longer.",
        )
    if cut is None:
        raise ForestayError(
            "not_found",
            f"This project has no cut {shorten(cut_id, 80)!r}. "
            "`forestay cuts` lists those that can be restored.",
        )
    message = require_message(scope, cut.message_id)
    if message.cut_id:
        cuts.lift(scope.tx, message, "restored")
    if message.rule != rules.RESTORED and not message.is_undone:
        status: Status = "keep" if message.status == "keep" else "live"
        messages.set_status(scope.tx, message.id, status, rules.RESTORED, 0)
    return message


def require_message(scope: Scope, message_id: str) -> Message:
    if message := messages.find(scope.tx, scope.project_id, message_id):
        return message
    raise ForestayError(
        "not_found",
        f"This project has no message {shorten(message_id, 80)!r}; it may have been purged or "
        "forgotten. context_get and context_search give the ids of stored messages.",
    )
