"""Decides which tool results leave an editor's live window, when, and what stands in for them.

A change to old text spoils the provider's cache from there on, so results leave in rare batches.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from forestay.base.redaction import PRIVATE, REDACTED
from forestay.base.text import count_tokens, one_line, shorten
from forestay.features.context import rules
from forestay.features.context.identifiers import NameFinder
from forestay.features.context.model import Message

# A note takes about 35 tokens, so a shorter result would hardly be worth its loss.
SMALLEST_TOKENS = 100
BATCH_SHARE = 0.3
SMALLEST_BATCH_TOKENS = 4000

_NAMES_SHARE = 0.1
_MOST_NAME_TOKENS = 60
_SUBJECT_CHARS = 40


class WindowResult(NamedTuple):
    """A tool result in the editor's window."""

    tokens: int
    """The size of the editor's own text, which Forestay's copy need not share."""
    message: Message | None
    """Forestay's copy. None if the result must stay, or could not be restored."""
    note: str | None = None
    """What stands in for it, once it has left."""


def next_batch(
    results: Sequence[WindowResult], uncut_tokens: int, *, asked: bool = False
) -> list[WindowResult]:
    """Choose the results that leave now. Nearly always, none do.

    `uncut_tokens` is the size of the whole window without any cut. `asked` skips the wait for a
    batch to grow.
    """
    ready = [
        result
        for result in results[: -rules.RECENT_RESULTS]
        if result.note is None
        and result.tokens >= SMALLEST_TOKENS
        and result.message
        and not rules.is_protected(result.message)
    ]
    saved = sum(r.tokens - count_tokens(r.note) for r in results if r.note is not None)
    enough = max(SMALLEST_BATCH_TOKENS, BATCH_SHARE * (uncut_tokens - saved))
    return ready if asked or sum(result.tokens for result in ready) >= enough else []


def names_to_keep(leaving: Sequence[Message], staying: Iterable[str]) -> list[list[str]]:
    """For each leaving result, list the first of its names that the window would otherwise lose."""
    finder = NameFinder()
    shown = {name for text in staying for name in finder.names(text)}
    kept = []
    for message in reversed(leaving):  # A name stays beside its latest mention.
        room, names = 4 * min(_MOST_NAME_TOKENS, _NAMES_SHARE * message.tokens), []
        for name in finder.names(message.content):
            if name not in shown and len(name) < room:
                names.append(name)
                shown.add(name)
                room -= len(name) + 1
        kept.append(names)
    return kept[::-1]


def note(message: Message, tokens: int, cut_id: str, names: Sequence[str]) -> str:
    """Say what a result was and how to get it back."""
    subject = shorten(one_line(message.subject), _SUBJECT_CHARS)
    # An agent would take our placeholders for what it had really typed.
    if REDACTED in message.subject or PRIVATE in message.subject:
        subject = message.tool
    named = f" It named: {' '.join(names)}" if names else ""
    return (
        f"[Forestay cut this result ({subject}, {tokens:,} tokens). "
        f"context_restore cut_id={cut_id} brings it back.{named}]"
    )
