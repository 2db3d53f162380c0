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
    editor = editor_of(hook.session.client)
    if not reply.text:
        return editor.approval(hook).encode() if hook.moment == "before_tool" else b""
    return editor.reply(hook, reply._replace(text=_wrapped(reply.text))).encode()


def reaches_model(hook: Hook) -> bool:
    """Tell whether the editor shows a reply at this moment to the agent, or to its summarizer."""
    return editor_of(hook.session.client).is_heard(hook)


def _wrapped(text: str) -> str:
    encoded = _OUR_TAG.sub(r"<\\", text.strip()).encode(errors="replace")
    if len(encoded) > ROOM:
        encoded = encoded[: ROOM - len(_CUT_SHORT)] + _CUT_SHORT.encode()
    return _OPENING + encoded.decode(errors="ignore") + _CLOSING
