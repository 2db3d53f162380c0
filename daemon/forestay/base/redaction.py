"""Removes secrets, private text and binary data before they reach the disk.

Redacting twice gives the same result as redacting once.
"""

import re

from forestay.base.secret_patterns import SECRETS, Secret
from forestay.base.secret_values import compiled

REDACTED = "[redacted]"
PRIVATE = "[private]"
BINARY = "[binary data]"

_TELLING_NAME = r"(?i)pass|pwd|secret|token|credential|key|auth|cookie"
_BASE64 = r"[A-Za-z0-9+/_-]"
_MORE_LINES = rf"(?:(?:\\?\r?\\?[n\n]|\\/|%2[BF]){_BASE64}{{16,}}+)*+={{0,2}}"
# How PNG, JPEG, GIF, PDF, WebP, zip and gzip files begin.
_FILE_STARTS = "iVBORw0KGgo|/9j/4|R0lGOD|JVBERi0|UklGR|UEsDB|H4sI"
_ENCODED = (
    rf"(?<!{_BASE64})(?:(?<=;base64,)|(?={_FILE_STARTS})|(?P<unmarked>))"
    rf"{_BASE64}{{32,}}+{_MORE_LINES}"
)
_ESCAPED = r"(?:\\x[0-9a-f]{2}[ -\[\]-~]{0,20}+){50,}+|(?<=\"Buffer\",\"data\":\[)[\d,]{200,}+"
_CUES = {cue for secret in SECRETS for cue in secret.cues}
_LEAST_UNMARKED = 1000
_LONGEST_NAME = 20
_UNPRINTABLE = r"[\x00-\x06\x0e-\x1a\ufffd]"


def redact(text: str, *, typed: bool = False) -> str:
    """Return the text without its secrets and without what stands inside `<private>` tags.

    In what the user has `typed`, a tag that is never closed hides the rest.
    """
    # Test output is full of this word, which would set off every pattern that looks for "pass".
    lowered = text.lower().replace("passed", " ")
    if "<private>" in lowered:
        text = _without_private(text, typed)
    cues = {cue for cue in _CUES if cue in lowered}
    for secret in SECRETS:
        if not cues.isdisjoint(secret.cues):
            text = _without(secret, text)
    return text


def redact_field(name: str, value: str) -> str:
    """Redact a JSON field's value, for text that will not show the name that gives it away."""
    if not compiled(_TELLING_NAME).search(name):
        return value
    opening = f'"{name}": "'
    return redact(f'{opening}{value}"').removeprefix(opening).removesuffix('"')


def without_binary(output: str) -> str:
    """Replace the bytes of files in a tool's output, whether raw, escaped or in base64."""
    head = output[:2000]
    if len(head) >= 40 and len(compiled(_UNPRINTABLE).findall(head)) > len(head) / 8:
        return BINARY

    def replacement(run: re.Match[str]) -> str:
        text = run[0]
        is_varied = all(compiled(each).search(text) for each in ("[a-z]", "[A-Z]", r"\d"))
        is_long = len(text) >= _LEAST_UNMARKED and is_varied and text.count("_") < len(text) / 20
        is_wrapped = len(set(map(len, text.split("\n")[:-1]))) <= 2
        return BINARY if run["unmarked"] is None or (is_long and is_wrapped) else text

    if "\\x" in output or '"Buffer"' in output:
        output = compiled(_ESCAPED).sub(BINARY, output)
    return compiled(_ENCODED).sub(replacement, output)


def without_spans(text: str, opening: str, closing: str) -> str:
    """Remove each stretch from `opening` to `closing`. One that is never closed stays."""
    kept, position = [], 0
    while (start := text.find(opening, position)) >= 0 and (end := text.find(closing, start)) >= 0:
        kept.append(text[position:start])
        position = end + len(closing)
    return "".join([*kept, text[position:]])


def _without(secret: Secret, text: str) -> str:
    pattern, kept, position, at = compiled(secret.pattern), [], 0, 0
    while match := pattern.search(text, at):
        start, end = match.span("secret" if "secret" in pattern.groupindex else 0)
        at = match.end()
        if not secret.confirm or secret.confirm(match):
            kept += [text[position:start], REDACTED]
            position = end
        elif start > match.start():
            # What was no value may end in the next name, as in `key = env.API_KEY ?? "…"`.
            at = max(start, end - _LONGEST_NAME)
    return "".join([*kept, text[position:]])


def _without_private(text: str, hide_rest: bool) -> str:
    """Replace each span between tags, which nest. A tag in backticks is only a mention."""
    opened: list[int] = []
    spans: list[tuple[int, int]] = []
    for tag in compiled(r"(?i)</private>|(?<!`)<private>|<private>(?!`)").finditer(text):
        if "/" not in tag[0]:
            opened.append(tag.start())
        elif opened:
            spans.append((opened.pop(), tag.end()))
    if opened and hide_rest:
        spans.append((opened[0], len(text)))
    kept, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            kept += [text[position:start], PRIVATE]
            position = end
    return "".join([*kept, text[position:]])
