"""Lets a session go on from an earlier one, after a resume or a fork."""

from forestay.core.scope import Scope
from forestay.features.context.model import Session
from forestay.features.context.store import sessions
from forestay.features.plan.store import plans


def go_on_from(
    scope: Scope, session: Session, earlier: Session, forked_at: int | None = None
) -> None:
    """Make the earlier session's words part of this one's briefs, and hand over its claims."""
    if session.parent_id or earlier.parent_id:
        return
    if sessions.set_continues(scope.tx, session, earlier, forked_at):
        plans.hand_over_claims(scope, earlier.public_id, session.public_id, session.client)
