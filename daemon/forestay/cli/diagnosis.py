"""The checks of `forestay doctor`. They start nothing and change nothing."""

import shlex
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from forestay import __version__
from forestay.agents.hooks import losses
from forestay.agents.hooks.spool import Spool
from forestay.base import client, sqlite_version
from forestay.base.errors import ForestayError
from forestay.base.home import Home
from forestay.base.settings import Settings, load_settings
from forestay.base.text import plural
from forestay.edge.holder import lock_holder
from forestay.edge.launch import await_health
from forestay.install.editor_checks import check_editors
from forestay.install.findings import Finding, failure, ok, warning
from forestay.install.port import is_free
from forestay.install.service import checks as service_checks
from forestay.install.service import platform_service
from forestay.install.service.logs import last_refusal

_RESTART = "Run `forestay service restart`."
_READ_LOGS = "`forestay service logs` shows the fault. If it lasts, run `forestay service restart`."


def diagnose(home: Home) -> Iterator[Finding]:
    try:
        settings = load_settings(home)
        yield ok("settings", f"{home.config_file} {_config_state(home)}.")
    except ForestayError as error:
        settings = None
        yield failure("settings", error.message, "Correct the setting, or remove it.")
    yield from _exposed_files(home)
    if problem := sqlite_version.problem():
        yield failure("sqlite", problem, sqlite_version.REPAIR)

    port = settings.port if settings else None
    try:
        status = client.call(home, "daemon_status", timeout=20) if await_health(home) else None
    except ForestayError as error:
        yield failure("daemon", error.message, _RESTART)
    else:
        if status is None:
            yield from _absent_daemon(home, port)
        else:
            # A port that the user has set is where the daemon will be from its next start on.
            port = status["port"] if port in (None, 0, Settings().port) else port
            yield from _running_daemon(home, status, port)

    yield from service_checks.diagnose(platform_service(home))
    if port:
        yield from check_editors(home, port)


def _config_state(home: Home) -> str:
    return "is valid" if home.config_file.exists() else "does not exist, so the defaults apply"


def _exposed_files(home: Home) -> Iterator[Finding]:
    if home.state.exists() and home.state.stat().st_mode & 0o077:
        repair = f"Run `chmod 700 {shlex.quote(str(home.state))}`."
        yield warning("privacy", f"Other users can look into {home.state}.", repair)


def _absent_daemon(home: Home, port: int | None) -> Iterator[Finding]:
    if pid := lock_holder(home):
        yield failure("daemon", f"Process {pid} holds the lock, but does not answer.", _RESTART)
        return
    refusal = last_refusal(home)
    detail = f"Not running. Its last start failed: {refusal}" if refusal else "Not running."
    yield failure("daemon", detail, "Run `forestay service start`, or `forestay serve`.")
    if port and not is_free(port):
        repair = "Run `forestay setup`, which picks and records another."
        yield failure("port", f"Another program holds port {port}.", repair)
    if not sqlite_version.problem() and (damage := _damage_at_rest(home)):
        repair = "Run `forestay service start`, which prints how to go back to a backup."
        yield failure("database", f"{home.database} is damaged: {damage}", repair)
    counts: Counter[tuple[str, str]] = Counter()
    for loss in (loss for _, found in losses.noted(home) for loss in found):
        counts[loss.kind, loss.cause] += loss.number
    yield from _losses(losses.describe(kind, n, cause) for (kind, cause), n in counts.items())
    if waiting := len(Spool(home).waiting()):
        detail = f"Hook events are waiting for the daemon: {waiting}."
        yield warning("capture", detail, "Start the daemon, which then stores them.")


def _losses(sentences: Iterable[str]) -> Iterator[Finding]:
    repair = "Remove the cause. `forestay import` brings back what the editors' transcripts hold."
    return (warning("losses", sentence, repair) for sentence in sentences)


def _damage_at_rest(home: Home) -> str | None:
    """Check a stopped daemon's database, unless a log is still to be replayed into it."""
    logs = (home.state / f"{home.database.name}-{kind}" for kind in ("wal", "journal"))
    if any(log.exists() and log.stat().st_size for log in logs):
        return None
    try:
        uri = f"{home.database.as_uri()}?mode=ro&immutable=1"
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            verdict = connection.execute("PRAGMA quick_check(1)").fetchone()[0]
    except sqlite3.DatabaseError as error:
        is_damage = error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
        return f"{error}." if is_damage else None
    return None if verdict == "ok" else str(verdict)


def _running_daemon(home: Home, status: dict[str, Any], port: int | None) -> Iterator[Finding]:
    yield ok("daemon", f"Process {status['pid']} serves http://127.0.0.1:{status['port']}/mcp.")
    if port != status["port"]:
        detail = f"The settings say {port}, but the daemon is still on {status['port']}."
        yield warning("port", detail, "Run `forestay setup`, which moves it and the editors.")
    if status["version"] != __version__:
        detail = f"The daemon is version {status['version']}, but this is {__version__}."
        repair = "Run `forestay setup`, or `forestay service restart` if that is already done."
        yield failure("version", detail, repair)
        return  # Another version may not know the operations below.
    yield ok("version", __version__)
    yield _database(home, status)
    with suppress(ForestayError):  # The line above says what is wrong with the database.
        yield _stored_secrets(client.call(home, "find_stored_secrets"))
    for worker in ("watcher", "scheduler"):
        word = status["health"].get(worker)
        if word == "ok":
            yield ok(worker, "Running.")
        else:
            yield failure(worker, f"It reports `{word}`.", _READ_LOGS)
    yield from _capture(home, status)


def _database(home: Home, status: dict[str, Any]) -> Finding:
    try:
        checked = client.call(home, "check_database")
    except ForestayError as error:
        return failure("database", error.message, _READ_LOGS)
    if problem := next(iter(checked["problems"]), status["storage_fault"]):
        return failure("database", "It cannot be used.", problem)
    size = f"{status['database_bytes'] / 2**20:.1f} MiB"
    return ok("database", f"Intact, {size}. Latest backup: {checked['latest_backup'] or 'none'}.")


def _stored_secrets(search: dict[str, Any]) -> Finding:
    if search["found"]:
        count = ("" if search["complete"] else "at least ") + plural(search["found"], "stored text")
        detail = f"Today's patterns would remove secrets or binary data from {count}."
        return warning("secrets", detail, "Run `forestay redact`, which also cleans the backups.")
    if search["complete"]:
        return ok("secrets", "Today's patterns find none in the stored text.")
    return ok("secrets", "None in the oldest stored text. `forestay redact` goes through it all.")


def _capture(home: Home, status: dict[str, Any]) -> Iterator[Finding]:
    if (word := status["health"].get("capture")) != "ok":
        yield failure("capture", f"It reports `{word}`.", _READ_LOGS)
    try:
        health = client.call(home, "capture_health")
    except ForestayError as error:
        yield failure("capture", error.message, _READ_LOGS)
        return
    yield from _losses(each["text"] for each in health["losses"])
    problems = health["rule_problems"]
    with suppress(ForestayError, OSError):  # A fresh clone is no known project yet.
        problems += client.call(home, "capture_status", project=Path.cwd())["rule_problems"]
    for problem in dict.fromkeys(problems):
        yield failure("rules", problem, "Mend the file.")
    for each in health["clients"]:
        if each["problem"]:
            yield failure("capture", f"Hooks of {each['client']} do not work.", each["problem"])
        elif each["last_good"]:
            yield ok("capture", f"Last heard from {each['client']} at {each['last_good']}.")
