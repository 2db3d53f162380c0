"""Tell a person's words from what an editor or Forestay put in the user's role.

Some of a person's words arrive in a tool's role instead: an answer, a refusal, an approval.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Literal, NamedTuple

from forestay.agents.events import Origin
from forestay.agents.resuming import resumed_session
from forestay.agents.tools import ToolCall, decoded, plain_text
from forestay.agents.transcripts.fields import mapping
from forestay.base.redaction import without_spans

_USUAL_WRAPPERS = ("forestay", "system-reminder")


class Turn(NamedTuple):
    """Text in the user's role. It is empty when none is worth keeping."""

    kind: Literal["prompt", "notice"]
    text: str
    origin: Origin = ""


@dataclass(frozen=True, slots=True)
class Notices:
    """How one editor words what it adds to a conversation. Patterns match from a text's start."""

    wrappers: tuple[str, ...] = ()
    """Tags around what it adds to a prompt or a result."""
    boilerplate: tuple[str, ...] = ()
    """The beginnings of turns that are not worth keeping."""
    openings: tuple[str, ...] = ()
    """Patterns for turns that are kept, but that nobody typed."""
    commands: tuple[str, ...] = ("compact", "model", "effort", "resume", "rename", "export")
    """Slash commands that steer the editor, and ask nothing of the agent."""
    plans: tuple[str, ...] = ()
    """Patterns for a turn or a result that approves a plan. A group holds the plan, if it does."""
    approvals: tuple[str, ...] = ()
    """Patterns for a turn or a result that approves a plan which only an earlier message holds."""
    answers: tuple[str, ...] = ()
    """Patterns for a question tool's result, with the answers as their group."""
    refusals: tuple[str, ...] = ()
    """Patterns for the result of a call that the user refused, with the reason as their group."""
    envelopes: Mapping[str, Callable[[str], str]] = field(default_factory=dict)
    """How to get the typed words out of a turn, by its beginning."""

    def __or__(self, other: "Notices") -> "Notices":
        lists = [getattr(self, each.name) + getattr(other, each.name) for each in fields(self)[:-1]]
        return Notices(*lists, envelopes={**self.envelopes, **other.envelopes})  # type: ignore[misc]

    def user_turn(self, raw: str) -> Turn:
        """Classify a text that arrived in the user's role."""
        text = self.without_injections(raw).strip()
        if text.startswith(self.boilerplate):
            return Turn("notice", "")
        unwrapped = (get(text) for key, get in self.envelopes.items() if text.startswith(key))
        text = next(unwrapped, text)
        command, _, arguments = text.partition(" ")
        if command.startswith("/") and command[1:] in self.commands:
            return Turn("notice", text if arguments else "")
        if _group(self.openings, text) is None and not resumed_session(text):
            return Turn("prompt", text)
        is_plan = self.is_bare_approval(text) or _group(self.plans, text) is not None
        return Turn("notice", text, "plan" if is_plan else "")

    def is_bare_approval(self, text: str) -> bool:
        return _group(self.approvals, text) is not None

    def decision(self, call: ToolCall | None, output: str, failed: bool) -> Turn | None:
        """Find what the user said or approved in a call's result."""
        is_asked = call is not None and call.action in ("ask", "plan")
        # Any tool can print these words, but only the editor opens an error with them.
        if (failed or is_asked) and (reason := _group(self.refusals, output)):
            return Turn("prompt", reason, "refusal")
        if failed or call is None or not is_asked:
            return None
        if call.action == "plan":
            plan = _group(self.plans, output)
            if plan is None and not self.is_bare_approval(output):
                return None
            return Turn("notice", plan or call.proposal or output, "plan")
        answers = mapping(mapping(decoded(output)).get("answers")).values()
        given = [plain_text(each) for each in answers] or [_group(self.answers, output) or ""]
        return Turn("prompt", _paired(call.proposal.split("\n"), given), "choice")

    def without_injections(self, text: str) -> str:
        """Drop the editor's reminders, hook context, and the generated part of a CONTEXT.md."""
        if "<" not in text and "&lt;" not in text:
            return text
        kept = without_spans(text, "<!-- forestay:begin", "<!-- forestay:end -->")
        kept = without_spans(kept, "&lt;forestay&gt;", "&lt;/forestay&gt;")  # Qwen Code escapes it.
        for tag in _USUAL_WRAPPERS + self.wrappers:
            kept = without_spans(kept, f"<{tag}>", f"</{tag}>")
        return text if len(kept) == len(text) else kept.strip("\n")


def _group(patterns: tuple[str, ...], text: str) -> str | None:
    """Return the group of the first pattern that matches, or nothing if it has none."""
    found = next(filter(None, (re.match(each, text, re.DOTALL) for each in patterns)), None)
    return found and "".join(found.groups("")).strip()


def _paired(questions: list[str], answers: list[str]) -> str:
    """Put each answer after its question, unless the editor has done so."""
    if not any(answers) or questions[0] in " ".join(answers[0].split()):
        return "\n".join(answers)
    if len(questions) != len(answers):
        questions, answers = [" ".join(questions)], ["; ".join(answers)]
    return "\n".join(f'"{q}"="{a}"' for q, a in zip(questions, answers, strict=True))
