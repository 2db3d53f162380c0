"""Every rule that can give a message its status or cut it, and how each explains itself."""

from forestay.base.text import one_line, shorten
from forestay.features.context.model import Message

PINNED = "pinned"
DEFINITION = "definition"
CHECKPOINT_MARKER = "checkpoint_marker"
UNVERIFIED = "unverified"
DEAD = "dead"
RESOLVED = "resolved"
FAILED_APPROACH = "failed_approach"
MARKED = "marked"
RESTORED = "restored"

REPEATED_OUTPUT = "repeated_output"
READ_AGAIN = "superseded_read"
READ_THEN_EDITED = "edited_since_read"
FIXED_FAILURE = "fixed_failure"
BULKY_OLD_RESULT = "bulky_old_result"

CHECKPOINT = "checkpoint"
BUDGET = "budget"
LIVE_WINDOW = "live_window"

STRUCTURAL = frozenset(
    {REPEATED_OUTPUT, READ_AGAIN, READ_THEN_EDITED, FIXED_FAILURE, BULKY_OLD_RESULT}
)

RECENT_RESULTS = 10
BULKY_TOKENS = 500
# Shorter output, such as "ok", repeats by chance and says something each time.
MIN_REPEAT_TOKENS = 16

_SUBJECT_CHARS = 80
_REASONS = {
    DEAD: "The message is marked [dead].",
    RESOLVED: "The message is marked [resolved], [done] or [fixed].",
    FAILED_APPROACH: "The assistant says here that an approach does not work.",
    MARKED: "The message was marked for cutting with context_mark.",
    REPEATED_OUTPUT: "The same output appears again later{subject}.",
    READ_AGAIN: "The file was read again later{subject}.",
    READ_THEN_EDITED: "The file was edited after this read{subject}.",
    FIXED_FAILURE: "This call failed, and a later attempt succeeded{subject}.",
    BULKY_OLD_RESULT: f"A long tool result, older than the last {RECENT_RESULTS}{{subject}}.",
    CHECKPOINT: "Folded into a checkpoint{subject}.",
    BUDGET: "Left out to fit a token budget{subject}.",
    LIVE_WINDOW: "An older tool result, left out of the editor's requests to the model.",
}
CUTTING = tuple(_REASONS)
"""The rules that a cut can name."""


def reason(rule: str, subject: str = "") -> str:
    """Why `rule` cuts. Without a subject, the reason holds none of the user's text."""
    # SQLite's JSON ends a text at a NUL, and `forget` finds a reason by its whole text.
    subject = shorten(one_line(subject.replace("\0", " ")), _SUBJECT_CHARS)
    return _REASONS[rule].format(subject=f" ({subject})" if subject else "")


def is_protected(message: Message) -> bool:
    """Whether only a marker or `context_mark` may cut it."""
    return (
        message.kind in ("prompt", "checkpoint")
        or message.status == "keep"
        or message.rule == RESTORED
    )
