"""Notice when capture is broken, so that `doctor` and the next brief can say so."""

from contextlib import suppress
from functools import partial
from sqlite3 import Connection

from forestay.agents.hooks.losses import Loss, noted
from forestay.base.settings import HOUR
from forestay.base.text import iso_time
from forestay.core.runtime import Runtime
from forestay.core.scope import Scope
from forestay.features.briefing.store import set_alert
from forestay.features.capture.store import health as store
from forestay.features.capture.store import losses
from forestay.features.capture.store.health import Health

CANNOT_START = "the hook cannot start Forestay's Python. Run `forestay setup`"
UNREADABLE = "its hooks send what this version cannot read. Upgrade Forestay"
FAULTY = "the daemon fails to record its events. See `forestay service logs`"
SILENT = (
    "it calls Forestay's tools, but its hooks do not run. Unless you turned them off, run "
    "`forestay setup`, and approve the hooks if the editor asks"
)


def note_success(scope: Scope, client: str, at: float) -> None:
    """Record that a hook ran at `at`, which for a spooled event may be long ago."""
    health = store.of(scope.tx, client)
    was_late = scope.now - at > _patience(scope) and not health.alert
    if was_late or problem(scope, health):
        health = _with_alert(
            scope,
            health,
            f"Capture from {client} was broken until {iso_time(scope.now)}, and works again. "
            f"{_last_good(health)} Work since then may be missing from this brief.",
        )
    last_good = max(at, health.last_good or 0)
    store.save(scope.tx, health._replace(last_good=last_good, failing_since=None, cause=None))


def note_failure(scope: Scope, client: str, cause: str, at: float) -> None:
    health = store.of(scope.tx, client)
    if health.cause is None and at >= (health.last_good or 0):
        store.save(scope.tx, health._replace(failing_since=at, cause=cause))


async def note_loss(runtime: Runtime, kind: str, cause: str, number: int = 1) -> None:
    loss = Loss(kind, cause, runtime.clock.now(), number)
    await runtime.database.write(partial(losses.add, loss=loss))


async def count_noted_losses(runtime: Runtime) -> None:
    """Count what hooks have noted while they could not reach the daemon."""

    def count(tx: Connection) -> None:
        for path, found in list(noted(runtime.home)):
            with suppress(OSError):
                path.unlink()
                for loss in found:
                    losses.add(tx, loss)

    if any(noted(runtime.home)):
        await runtime.database.write(count)


def has_gone_silent(scope: Scope, client: str) -> bool:
    """Tell whether the hooks of a client that is in use, which once worked, no longer run."""
    health = store.of(scope.tx, client)
    if health.cause or health.last_good is None:
        return False
    return scope.now - health.last_good > scope.settings.stale_after


def note_briefed(scope: Scope, client: str) -> None:
    """Clear the alert about a fault that is over, now that a brief has carried it."""
    health = store.of(scope.tx, client)
    if health.alert and health.cause is None:
        store.save(scope.tx, _with_alert(scope, health, None))


def problem(scope: Scope, health: Health) -> str | None:
    """Describe a failure that has lasted. One odd payload among good ones is no problem."""
    if health.failing_since is None:
        return None
    if scope.now - (health.last_good or health.failing_since) <= _patience(scope):
        return None
    return f"Capture from {health.client} is broken: {health.cause}. {_last_good(health)}"


def unreported(scope: Scope) -> list[Health]:
    return [
        health
        for health in store.of_all(scope.tx)
        if problem(scope, health) not in (None, health.alert)
    ]


def report(scope: Scope) -> None:
    for health in unreported(scope):
        store.save(scope.tx, _with_alert(scope, health, problem(scope, health)))


def _with_alert(scope: Scope, health: Health, alert: str | None) -> Health:
    set_alert(scope.tx, f"capture:{health.client}", alert)
    return health._replace(alert=alert)


def _last_good(health: Health) -> str:
    if health.last_good is None:
        return "Nothing had been captured from it before."
    return f"The last good capture was at {iso_time(health.last_good)}."


def _patience(scope: Scope) -> float:
    return min(HOUR, scope.settings.stale_after)
