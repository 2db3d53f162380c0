"""Tell a person's words from what an editor or Forestay put in the user's role."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from forestay.base.redaction import without_spans

_USUAL_WRAPPERS = ("forestay", "system-reminder")
# Their arguments steer the editor, and ask nothing of the agent.
_EDITOR_COMMANDS = ("/compact", "/model", "/effort", "/resume", "/rename", "/export", "/add-dir")


@dataclass(frozen=True, slots=True)
class Notices:
    """What one editor writes in the user's role."""

    wrappers: tuple[str, ...] = ()
    """Tags around what it adds to a prompt or a result."""
    boilerplate: tuple[str, ...] = ()
    """The beginnings of turns that are not worth keeping."""
    openings: tuple[str, ...] = ()
    """Patterns for the beginnings of turns that are kept, but that nobody typed."""
    envelopes: Mapping[str, Callable[[str], str]] = field(default_factory=dict)
    """How to get the typed words out of a turn, by its beginning."""

    def __or__(self, other: "Notices") -> "Notices":
        return Notices(
            self.wrappers + other.wrappers,
            self.boilerplate + other.boilerplate,
            self.openings + other.openings,
            {**self.envelopes, **other.envelopes},
        )

    def user_turn(self, raw: str) -> tuple[Literal["prompt", "notice"], str]:
        """Return a turn's kind and its text, which is empty when none is worth keeping."""
        text = self.without_injections(raw).strip()
        if text.startswith(self.boilerplate):
            return "notice", ""
        text = next(
            (get(text) for key, get in self.envelopes.items() if text.startswith(key)), text
        )
        is_notice = any(re.match(opening, text) for opening in self.openings)
        return "notice" if is_notice or text.partition(" ")[
            0
        ] in _EDITOR_COMMANDS else "prompt", text

    def without_injections(self, text: str) -> str:
        """Drop the editor's reminders, hook context, and the generated part of a CONTEXT.md."""
        if "<" not in text:
            return text
        kept = without_spans(text, "<!-- forestay:begin", "<!-- forestay:end -->")
        for tag in _USUAL_WRAPPERS + self.wrappers:
            kept = without_spans(kept, f"<{tag}>", f"</{tag}>")
        return text if len(kept) == len(text) else kept.strip("\n")
