"""Takes an item out of every table that holds or quotes it."""

from forestay.core.scope import Scope
from forestay.features.context.store import erasure as messages
from forestay.features.declarations import stored_kinds


def erase_item(scope: Scope, item_id: str) -> str | None:
    """Erase an item and return the name of its kind, or None if the project has no such id."""
    for kind in stored_kinds():
        if kind.erase and (item := kind.erase(scope, item_id)) is not None:
            _unquote(scope, item)
            return kind.name
    return None


def purge_some_cuts(scope: Scope, before: float) -> int:
    """Erase a batch of old cuts, and count them. Call it again until it returns 0."""
    erased = messages.purge_cuts(scope.tx, scope.project_id, before)
    for _, original in erased.originals:
        for kind in stored_kinds():
            if unquote := kind.unquote_purged or kind.unquote:
                unquote(scope, original)
    return erased.cut_count


def _unquote(scope: Scope, item: object) -> None:
    for kind in stored_kinds():
        if kind.unquote:
            kind.unquote(scope, item)
