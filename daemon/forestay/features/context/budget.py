"""Plans the cuts that fit a session to a token budget. It reads and writes nothing itself."""

import re
from collections.abc import Container, Sequence
from itertools import pairwise

from forestay.base.limits import BYTES_PER_TOKEN
from forestay.base.text import byte_length, count_tokens
from forestay.features.context import rules
from forestay.features.context.definitions import definition_spans
from forestay.features.context.model import Message, NewCut, Pruning, Span
from forestay.features.context.passages import choose
from forestay.features.context.selection import Source
from forestay.features.context.trimming import GAP, cut_keeping, footer, live_text
from forestay.shell.commands import stored_invocations
from forestay.shell.files import views

_GAP_BYTES = byte_length(GAP) + 1
_LINE_NUMBER = re.compile(r"^ *\d+[→\t:]", re.M)
_END_OF_TURN = ("answer", "prompt")
_FOCUS_PROMPTS, _FOCUS_CHARS = 3, 1000

# An agent comes back to its own words most, and to a command's output least.
_WRITTEN, _OPENED, _PRINTED = 3.0, 1.0, 0.5
# The instructions that a session opens with hold to its end, so they do not age. Nor does an
# editor's summary, which is all that the agent still knows of what came before it.
_STANDING = 2.0
# Of output and summaries it reuses names, seldom lines. Its latest to-do list it repeats exactly.
_PRINTED_WORDING, _TODO_WORDING = 0.2, 100.0
_EDITED_WORDING = 2.0
# Weight falls with a message's age and size to these powers.
_AGEING, _THINNING = 0.6, 0.2
_YOUNGEST, _SMALLEST = 4, 50


def fit(session: Sequence[Message], budget_tokens: int, milestone: str = "") -> Pruning:
    """Plan cuts from the originals. What a marker or a checkpoint cut stays as it is."""
    cuts = [
        NewCut(m, m.rule, rules.reason(m.rule))
        for m in session
        if m.rule and _is_marked_for_cutting(m) and m.live_tokens
    ]
    open_to_choice = [m for m in session if _is_open_to_choice(m)]
    fixed = [m for m in session if not _is_open_to_choice(m) and not _is_marked_for_cutting(m)]
    definitions = _newest_definitions(open_to_choice)
    protected = sum(m.live_tokens for m in fixed) + sum(
        _least_tokens(m, definitions[m.id]) for m in open_to_choice if m.id in definitions
    )

    if sum(m.live_tokens for m in fixed) + sum(m.tokens for m in open_to_choice) <= budget_tokens:
        chosen = [[(0, len(m.content))] for m in open_to_choice]
    else:
        quoted = [m.content[slice(*s)] for m in open_to_choice for s in definitions.get(m.id, ())]
        prompts = [m.content[:_FOCUS_CHARS] for m in reversed(session) if m.kind == "prompt"]
        replies = {m.id for m, then in pairwise(session) if (m.kind, then.kind) == _END_OF_TURN}
        chosen = choose(
            weighed(open_to_choice, replies),
            (budget_tokens - protected) * BYTES_PER_TOKEN,
            shown="\n".join([*map(live_text, fixed), *quoted]),
            focus="\n".join([milestone, *prompts[:_FOCUS_PROMPTS], *prompts[-1:]]),
            gap=_GAP_BYTES,
        )

    revived = []
    reason = rules.reason(rules.BUDGET, f"{budget_tokens:,} tokens")
    for message, spans in zip(open_to_choice, chosen, strict=True):
        cut = cut_keeping(message, spans + definitions.get(message.id, []), rules.BUDGET, reason)
        if cut is None:
            if message.cut_id or message.rule in rules.STRUCTURAL:
                revived.append(message)
        elif not message.cut_id or cut.ranges != message.cut_ranges:
            cuts.append(_credited(cut, bool(spans)))
    return Pruning(sorted(cuts, key=lambda cut: cut.message.position), revived, protected)


def _credited(cut: NewCut, has_passages: bool) -> NewCut:
    """Name a structural rule as the cause of a whole cut, as its reason says more."""
    message = cut.message
    if has_passages or message.rule not in rules.STRUCTURAL:
        return cut
    return cut._replace(rule=message.rule, reason=rules.reason(message.rule, message.subject))


def _is_marked_for_cutting(message: Message) -> bool:
    return message.status in ("dead", "candidate") and message.rule not in rules.STRUCTURAL


def _is_open_to_choice(message: Message) -> bool:
    folded = message.cut_rule == rules.CHECKPOINT
    return not (folded or rules.is_protected(message) or _is_marked_for_cutting(message))


def _newest_definitions(session: Sequence[Message]) -> dict[int, list[Span]]:
    """Find the last copy of each definition in tool output, by message id."""
    seen: set[str] = set()
    found: dict[int, list[Span]] = {}
    for message in reversed(session):
        for span in definition_spans(message.content) if message.kind == "result" else ():
            if (text := _LINE_NUMBER.sub("", message.content[slice(*span)]).strip()) not in seen:
                seen.add(text)
                found.setdefault(message.id, []).append(span)
    return found


def _least_tokens(message: Message, kept: Sequence[Span]) -> int:
    size = sum(byte_length(message.content[slice(*span)]) + _GAP_BYTES for span in kept)
    return min(
        count_tokens(footer(message.public_id)) + size // BYTES_PER_TOKEN + 2, message.tokens
    )


def weighed(session: Sequence[Message], replies: Container[int]) -> list[Source]:
    """Weigh each message by how likely it is to be needed again."""
    last_touch = {message.target: at for at, message in enumerate(session) if message.target}
    edited = {message.target for message in session if message.action in ("edit", "write")}
    latest_todo = [m.id for m in session if m.kind == "call" and m.action == "todo"][-1:]
    first_reply = next((at for at, m in enumerate(session) if m.role == "assistant"), 0)
    sources = []
    for at, message in enumerate(session):
        # Work on a file makes what was seen of it younger.
        age = len(session) - (at + 2 * last_touch.get(message.target, at)) / 3
        origin = _origin(message)
        if message.kind == "summary" or (message.kind == "notice" and at < first_reply):
            origin, age = _STANDING, 0
        if message.action == "todo":
            wording = _TODO_WORDING if message.id in latest_todo else 0.0
        elif origin == _PRINTED or message.kind == "summary":
            wording = _PRINTED_WORDING
        else:
            wording = _EDITED_WORDING if message.target and message.target in edited else 1.0
        sources.append(
            Source(
                message.content,
                origin / (_YOUNGEST + age) ** _AGEING / (_SMALLEST + message.tokens) ** _THINNING,
                overhead=BYTES_PER_TOKEN - 1,  # A message's tokens are rounded up.
                trim_overhead=len(footer(message.public_id)) + 1,
                wording=wording,
                is_reply=message.id in replies,
            )
        )
    return sources


def _origin(message: Message) -> float:
    if message.kind in ("answer", "call"):
        return _WRITTEN
    printed = message.action in ("shell", "search", "fetch")
    return _PRINTED if printed and not _shows_code(message.command) else _OPENED


def _shows_code(command: str) -> bool:
    return any(
        views(run) or (run.program == "git" and run.arguments[:1] in (["diff"], ["show"]))
        for run in stored_invocations(command)
        if run.program != "tail"  # It mostly shows logs.
    )
