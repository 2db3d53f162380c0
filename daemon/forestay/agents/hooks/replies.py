"""What a hook prints, in the form that each client accepts."""

import re

from forestay.agents.hooks.model import Hook, Reply
from forestay.agents.known import editor_of
from forestay.base.limits import INJECTION_CHARS

# Capture knows our own text by these tags, and leaves it out.
_OPENING, _CLOSING = "<forestay>\n", "\n</forestay>"
_OUR_TAG = re.compile(r"<(?=/?forestay>)")
_CUT_SHORT = "\n[Cut short. get_current_focus has the rest.]"

ROOM = INJECTION_CHARS - len(_OPENING + _CLOSING)
"""For a reply's text, in bytes: each client counts its own limit differently, none in less."""


def render(hook: Hook, reply: Reply) -> bytes:
    if not reply.text:
        return b""
    wrapped = reply._replace(text=_wrapped(reply.text))
    return editor_of(hook.session.client).reply(hook, wrapped).encode()


def reaches_model(hook: Hook) -> bool:
    """Tell whether the editor shows a reply at this moment to the agent, or to its summarizer."""
    return hook.moment in editor_of(hook.session.client).hears


def _wrapped(text: str) -> str:
    encoded = _OUR_TAG.sub(r"<\\", text.strip()).encode(errors="replace")
    if len(encoded) > ROOM:
        encoded = encoded[: ROOM - len(_CUT_SHORT)] + _CUT_SHORT.encode()
    return _OPENING + encoded.decode(errors="ignore") + _CLOSING
