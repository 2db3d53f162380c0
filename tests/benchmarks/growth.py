"""Shows that the time to handle a text grows no faster than the text.

Each step that reads a user's or a tool's text gets runs of awkward units, at two sizes.
"""

import sys
import time

from forestay.agents.events import AgentSession, Event, storable
from forestay.agents.known import EDITORS
from forestay.agents.tools import tool_call
from forestay.base.pastes import without_pastes
from forestay.features.alignment import prompt_check
from forestay.features.briefing import failures, prose
from forestay.features.briefing.document import Part
from forestay.features.briefing.layout import Entry
from forestay.features.capture.compactions import Summary
from forestay.features.context import checkpoints, definitions, markers, passages
from forestay.features.context.identifiers import NameFinder
from forestay.features.search import words
from forestay.guards.call import Edit
from forestay.guards.check import check
from forestay.guards.model import Action, Boundary, Patterns
from forestay.shell.files import FileChange

SMALL, TIMES, MOST_GROWTH = 4_000, 10, 25
# Below this, the ratio is mostly noise.
NOTICEABLE_SECONDS = 0.05

UNITS = [
    *"-aA1./\\`'\"([{<=_@#*$:,|字 \n\t",
    *(" \n", "a ", "a.", "a-", "a/", "aB", "a1", "a=", "a,", "a\n", "```\n", "~~~"),
    *("key", "key=", "token: ", "password ", "pass=a", "://a:", "curl ", "mysql ", "echo a "),
    *(".env ", "<private>", "<forestay>", "[keep]", "type a<", "interface A ", "create table "),
    *("/*", "<!--", "not ", "no a, ", "use ", "import ", "s/a", "var a=function(b){return b+1};"),
]
RULES = [
    Boundary("r", "Never force push, and add no new dependencies", kind="rule"),
    Boundary("g", "", forbids=Patterns(("vendor/**",), ("^npm ",), ("react",), ("redis",))),
]
SESSION = AgentSession("claude", "s")


def stored_call(text):
    call = tool_call("Bash", {"command": text})
    return storable(Event(SESSION, "hook", "k", "call", text, call=call))


def edits(text):
    names = ("a.py", "a.js", "a.go", "a.rs", "pyproject.toml", "Dockerfile")
    return [Edit(FileChange(name, added=text, removed="x")).new_packages for name in names]


STEPS = {
    "redacting a result": lambda text: storable(Event(SESSION, "hook", "k", "result", text)),
    "redacting a call": stored_call,
    "classifying a prompt": lambda text: [e.notices.user_turn(text) for e in EDITORS.values()],
    "checking a prompt": lambda text: prompt_check.conflicts(text, RULES),
    "checking a command": lambda text: check(Action("/nowhere", shell=text), RULES),
    "checking an edit": edits,
    "reading markers": lambda text: markers.score("answer", f"[keep] didn't work {text}"),
    "finding definitions": definitions.definition_spans,
    "finding names": lambda text: NameFinder().names(text),
    "finding pastes": without_pastes,
    "splitting passages": lambda text: list(passages.split(text)),
    "naming a checkpoint": checkpoints.name_from,
    "indexing": words.extra_terms,
    "reading a summary": lambda text: (
        Summary(text).keeps("Never push"),
        prose.state_of_work(text),
    ),
    "quoting in a brief": lambda text: Entry(prose.without_code(text), verbatim=True).render(2000),
    "finding a cause": failures._gist,
    "writing CONTEXT.md": lambda text: Part.of(text, 1, 0).checksum,
}


def seconds(step, text):
    began = time.thread_time()
    step(text)
    return time.thread_time() - began


def growth(step, unit):
    """Return how many times as long ten times the text takes, and that time."""
    small = unit * (SMALL // len(unit))
    step(small[:100])
    short = seconds(step, small)
    if short > 1:
        return float("inf"), short
    long = seconds(step, small * TIMES)
    return (long / short if long > NOTICEABLE_SECONDS else 0), long


def main():
    missed = False
    for name, step in STEPS.items():
        measured = {unit: growth(step, unit) for unit in UNITS}
        too_fast = [unit for unit in UNITS if measured[unit][0] > MOST_GROWTH]
        # A pause of the machine can spoil one measurement.
        too_fast = [unit for unit in too_fast if growth(step, unit)[0] > MOST_GROWTH]
        slowest = max(UNITS, key=lambda unit: measured[unit][1])
        verdict = f"MISSED on {too_fast}" if too_fast else "ok"
        print(
            f"{name:24} slowest {measured[slowest][1] * 1000:6.0f} ms, on {slowest!r:34} {verdict}"
        )
        missed |= bool(too_fast)
    return missed


if __name__ == "__main__":
    sys.exit(main())
