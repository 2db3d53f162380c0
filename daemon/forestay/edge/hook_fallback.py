"""What the hook runner does by itself: when the daemon is down, or a payload cannot go as it is."""

import os
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from forestay.agents.hooks import losses, payloads, replies
from forestay.agents.hooks.exclusion import exclude_transcript, is_excluded
from forestay.agents.hooks.guarding import check_call, stop_reply
from forestay.agents.hooks.model import Hook, Reply
from forestay.agents.hooks.saved_briefs import SavedBrief, SavedBriefs
from forestay.agents.hooks.shrinking import fitted
from forestay.agents.hooks.spool import Spool
from forestay.agents.known import editor_of
from forestay.agents.transcripts.fields import string
from forestay.base import limits
from forestay.base.errors import ForestayError
from forestay.base.home import Home
from forestay.base.settings import load_settings
from forestay.base.text import iso_time, plural, shorten
from forestay.guards.check import Rulebook
from forestay.guards.messages import describe_hits
from forestay.guards.patterns import match_on_main_thread
from forestay.guards.saved_rules import SavedRules

# What is left of a second, after the wait for the daemon.
_CHECK_SECONDS = 0.25
_LATEST_REQUESTS = 3
_REQUEST_CHARS = 400
_LAST_REQUEST_CHARS = 3000


def turned_off(client: str, payload: bytes, state: str, config: str) -> None:
    """Nothing of this run may come in from its transcript, by an import or a resume with hooks."""
    with suppress(ForestayError):
        hook = payloads.parse(client, payloads.decode(payload), "")
        if hook:
            exclude_transcript(Home(Path(state), Path(config)), hook.session)


def prepared(client: str, payload: bytes, state: str, config: str) -> bytes:
    """The payload within the request limit, or nothing if this run's own `exclude` covers it."""
    try:
        fields = payloads.decode(payload)
        hook = payloads.parse(client, fields, "") if "FORESTAY_EXCLUDE" in os.environ else None
        folders = hook.folders if hook else (string(fields.get("cwd")),)
        if _is_excluded(folders, Home(Path(state), Path(config))):
            turned_off(client, payload, state, config)
            return b""
    except ForestayError as error:
        print(error.message, file=sys.stderr)
        return b""
    too_large = len(payload) > limits.REQUEST_BYTES
    return fitted(fields, limits.REQUEST_BYTES) if too_large else payload


def without_daemon(client: str, payload: bytes, delivery: str, state: str, config: str) -> bytes:
    """Check a tool call here, or else spool the event and give the last brief if one is due."""
    home = Home(Path(state), Path(config))
    try:
        if len(payload) > limits.MESSAGE_BYTES:  # Redacting all of it would take too long.
            payload = fitted(payloads.decode(payload), limits.MESSAGE_BYTES)
        hook = payloads.parse(client, payloads.decode(payload), delivery)
        if hook is None:
            return b""
        if hook.moment == "before_tool":
            return _guard(hook, home)
        if _is_excluded(hook.folders, home):
            exclude_transcript(home, hook.session)
            return b""
    except ForestayError as error:
        print(error.message, file=sys.stderr)
        cause = "config.toml has a mistake" if error.code == "config" else "it could not be read"
        losses.note(home, losses.Loss("event", f"the daemon was down, and {cause}", time.time()))
        return b""
    spool, now = Spool(home), time.time()
    saved = SavedBriefs(home).find(hook.session, hook.folder) if _is_due(hook, spool) else None
    text = _dated(saved, now, _spooled_requests(hook, spool)) if saved else ""
    _keep(hook, home, now)
    return replies.render(hook, Reply(text))


def _guard(hook: Hook, home: Home) -> bytes:
    """Run the daemon's own check on the saved rules, and spool its hits for the log."""
    excluded: tuple[Path, ...] = ()
    with suppress(ForestayError):  # A mistake in the settings lifts no rule.
        excluded = load_settings(home).exclude
    if any(is_excluded(folder, excluded) for folder in hook.folders):
        return b""
    saved, now = SavedRules(home), time.time()

    def rulebook(root: str) -> Rulebook | None:
        return None if is_excluded(root, excluded) else saved.rulebook(root, now)

    own = saved.rulebook(saved.root_for(hook.folder), now)
    hits, unchecked = check_call(hook, home, own, rulebook, match_on_main_thread, _CHECK_SECONDS)
    for cause in (saved.problems + unchecked)[:1]:
        losses.note(home, losses.Loss("unchecked", cause, now))
    if not hits:
        return replies.render(hook, Reply())
    _keep(replace(hook, hits=tuple(hits)), home, now)
    warning = describe_hits(hits) if replies.reaches_model(hook) else ""
    return replies.render(hook, stop_reply(hook, hits) or Reply(warning))


def _keep(hook: Hook, home: Home, now: float) -> None:
    try:
        home.create()
        Spool(home).add(hook, now)
    except OSError as error:
        cause = f"the state folder could not be written ({error.strerror})"
        print(f"Forestay lost this event: {cause}.", file=sys.stderr)
        losses.note(home, losses.Loss("event", cause, now))


def _is_excluded(folders: tuple[str, ...], home: Home) -> bool:
    """Raises when config.toml is broken: we cannot know what it was meant to keep out."""
    excluded = load_settings(home).exclude
    return any(is_excluded(folder, excluded) for folder in folders)


def _is_due(hook: Hook, spool: Spool) -> bool:
    """Tell whether to brief now. Where no event follows a compaction, the next one has to do."""
    editor = editor_of(hook.session.client)
    if not editor.is_heard(hook):
        return False
    if hook.moment in ("prompt", "after_tool") and not editor.reports_compactions:
        moments = (path.suffix[1:] for path in reversed(spool.waiting_for(hook.session)))
        telling = (each for each in moments if each in (*editor.hears, "before_compaction"))
        return next(telling, "") == "before_compaction"
    return hook.moment == "start"


def _spooled_requests(hook: Hook, spool: Spool) -> list[str]:
    requests: list[str] = []
    for path in spool.waiting_for(hook.session, "prompt")[-_LATEST_REQUESTS:]:
        with suppress(ForestayError):
            requests += (e.text for e in spool.read(path)[0].events if e.kind == "prompt")
    return requests


def _dated(saved: SavedBrief, now: float, requests: list[str]) -> str:
    parts = [
        f"The Forestay daemon is not answering, so this is its last brief, saved "
        f"{_age(now - saved.written_at)} ago ({iso_time(saved.written_at)}). It may be out of date."
    ]
    if requests:
        lines = [f"- {shorten(request, _REQUEST_CHARS)}" for request in requests[:-1]]
        lines.append(f"- {shorten(requests[-1], _LAST_REQUEST_CHARS)}")
        parts.append("\n".join(["Since then the user has asked, latest last:", *lines]))
    return "\n\n".join([*parts, saved.text])


def _age(seconds: float) -> str:
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return plural(int(seconds // length), unit)
    return plural(max(0, int(seconds)), "second")
