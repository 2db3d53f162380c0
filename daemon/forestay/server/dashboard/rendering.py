"""Turns a template into a response. Everything that a template prints is escaped."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from starlette.responses import HTMLResponse

from forestay.agents.known import EDITORS
from forestay.base.settings import DAY, HOUR, MINUTE
from forestay.base.text import iso_time, plural, shorten

if TYPE_CHECKING:
    from jinja2 import Environment

Values = dict[str, Any]

_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "cache-control": "no-store",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}
_TITLES = {name: editor.title for name, editor in EDITORS.items()} | {
    "cli": "Command line",
    "dashboard": "Dashboard",
    "chat": "Imported chats",
    "": "Unknown editor",
}


def render(template: str, values: Values, status: int = 200) -> HTMLResponse:
    html = _environment().get_template(template).render(values)
    return HTMLResponse(html.encode(errors="replace"), status, _HEADERS)


def passages(text: str, spans: Iterable[Sequence[int]]) -> Iterator[tuple[str, bool]]:
    """Split the text into pieces, each with whether one of the spans covers it."""
    position = 0
    for start, end in spans:
        yield text[position:start], False
        yield text[start:end], True
        position = end
    yield text[position:], False


def duration(seconds: float) -> str:
    for unit, name in ((DAY, "day"), (HOUR, "hour"), (MINUTE, "minute")):
        if seconds >= unit:
            return plural(round(seconds / unit), name)
    return "under a minute"


def relative(moment: float, now: float) -> str:
    if moment > now + 1:
        return f"in {duration(moment - now)}"
    if now - moment > 14 * DAY:
        return local_time(moment)
    return "just now" if now - moment < MINUTE else f"{duration(now - moment)} ago"


def local_time(moment: float) -> str:
    """Format a time in this machine's zone, which is normally the browser's too."""
    local = datetime.fromtimestamp(moment)
    return f"{local.day} {local:%b %Y, %H:%M}"


def compact(count: int) -> str:
    """Abbreviate a count, as in 950, 12.4k or 1.2M."""
    if count < 1_000:
        return str(count)
    value, suffix = (count / 1e3, "k") if count < 999_500 else (count / 1e6, "M")
    return f"{value:.{0 if value >= 100 else 1}f}".removesuffix(".0") + suffix


@cache
def _environment() -> "Environment":
    # Imported on first use: most daemons never show a page, and every one has to start.
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        compact=compact,
        digest=lambda text: f"{zlib.crc32(text.encode(errors='replace')):x}",
        duration=duration,
        editor=lambda client: _TITLES.get(client or "", client),
        epoch=lambda text: datetime.fromisoformat(text).timestamp(),
        iso=iso_time,
        local_time=local_time,
        plural=plural,
        relative=relative,
        segment=lambda text: quote(text, safe=""),
        shorten=shorten,
        words=lambda name: name.replace("_", " "),
    )
    return environment
