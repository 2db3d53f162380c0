"""Replays transcripts, request by request, through the live window's policy.

    python -m tests.benchmarks.live_window FOLDER...

docs/live-window.md explains the measures.
"""

import re
import sys
from collections import Counter, defaultdict
from functools import cache
from itertools import takewhile
from pathlib import Path

from forestay.agents.transcripts.transcript import Transcript
from forestay.base.ids import new_id
from forestay.base.text import count_tokens
from forestay.features.context import window_policy
from forestay.features.context.model import Message
from forestay.features.context.window_policy import WindowResult
from tests.benchmarks.reporting import Row, report

CACHED_PRICE, NEW_PRICE = 0.1, 1.25
BY_THE_AGENT = ("answer", "call")
# Not the product's own finder, which would be marking its own work.
NAME = re.compile(r"--[a-z][\w-]{3,}|[\w-]+\.[a-z]{1,4}\b|\w*(?:[a-z][A-Z]|\w_\w)\w*", re.ASCII)


@cache
def names_in(text):
    return {name for name in NAME.findall(text) if 5 <= len(name) <= 80}


def stretches(path):
    """Each conversation in the file, from one compaction to the next."""
    sessions = defaultdict(lambda: [[]])
    for batch in Transcript(path).batches():
        for event in batch:
            if event.kind == "summary":
                sessions[event.session].append([])
            stretch = sessions[event.session][-1]
            stretch.append(as_message(len(stretch), event))
    return [stretch for session in sessions.values() for stretch in session]


def as_message(number, event):
    size, call = count_tokens(event.text), event.call
    message = Message(number, 0, "", number, 0, event.kind, "live", None, size, size, event.text)
    if call is None:
        return message
    target = "\n".join(call.paths)
    return message._replace(tool=call.name, action=call.action, command=call.command, target=target)


def requests(stretch):
    """The texts that the model is sent each time that it is about to speak."""
    notes = {}
    for at, message in enumerate(stretch):
        if message.kind not in BY_THE_AGENT or not at or stretch[at - 1].kind in BY_THE_AGENT:
            continue
        past = stretch[:at]
        unseen = {m.id for m in takewhile(lambda m: m.kind not in BY_THE_AGENT, reversed(past))}
        results = [
            WindowResult(m.tokens, None if m.id in unseen else m, notes.get(m.id))
            for m in past
            if m.kind == "result"
        ]
        batch = window_policy.next_batch(results, sum(m.tokens for m in past))
        if leaving := {result.message.id: result.message for result in batch}:
            staying = (notes.get(m.id, m.content) for m in past if m.id not in leaving)
            kept = window_policy.names_to_keep(list(leaving.values()), staying)
            for m, names in zip(leaving.values(), kept, strict=True):
                notes[m.id] = window_policy.note(m, m.tokens, new_id("cut"), names)
        yield [notes.get(m.id, m.content) for m in past]


def replay(stretch):
    totals, previous = Counter(), []
    for window in requests(stretch):
        at = len(window)
        same = next((n for n, text in enumerate(previous) if text != window[n]), len(previous))
        sizes, uncut = list(map(count_tokens, window)), [m.tokens for m in stretch[:at]]
        needed = needed_names(stretch, at)
        totals.update(
            requests=1,
            batches=same < len(previous),
            sent=sum(sizes),
            uncut_sent=sum(uncut),
            cost=price(sizes, same),
            uncut_cost=price(uncut, len(previous)),
            names=len(needed & set().union(*map(names_in, window))),
            needed=len(needed),
        )
        previous = window
    return totals


def price(sizes, cached):
    return CACHED_PRICE * sum(sizes[:cached]) + NEW_PRICE * sum(sizes[cached:])


def needed_names(stretch, at):
    """What the agent goes on to use from before `at`, before anything has shown it again."""
    waiting, needed = set().union(*(names_in(m.content) for m in stretch[:at])), set()
    for message in stretch[at:]:
        shown = names_in(message.content)
        if message.kind in BY_THE_AGENT:
            needed |= shown & waiting
        waiting -= shown
    return needed


def main(folders):
    files = sorted(file for folder in folders for file in Path(folder).rglob("*.json*"))
    totals = sum((replay(stretch) for file in files for stretch in stretches(file)), Counter())
    if not totals["needed"]:
        sys.exit("Name a folder that holds transcripts of coding sessions.")
    print(f"{len(files)} transcripts, {totals['requests']:,} requests")
    millions = {name: total / 1e6 for name, total in totals.items()}
    return report(
        [
            Row("Tokens sent", millions["sent"], millions["uncut_sent"], "M", at_most=0.6),
            Row("Cost", millions["cost"], millions["uncut_cost"], "M", at_most=0.78),
            Row("Needed names in the window", totals["names"], totals["needed"], "", at_least=0.92),
            Row("Requests that rewrite old text", totals["batches"], totals["requests"], "", 0.1),
        ]
    )


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
