"""Lists the exact names that a session keeps using: symbols, paths, flags and error codes.

An agent can guess the rest of what a summary leaves out, but not how a name is spelt.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

from forestay.features.context import rules
from forestay.features.context.identifiers import NameFinder
from forestay.features.context.model import Message
from forestay.features.context.trimming import live_text

# What the agent wrote itself says more about its next steps than what it was shown.
_WEIGHTS = {"answer": 1.0, "call": 1.0, "result": 0.25, "notice": 0.25}
_TOLD = 0.6
_BY_ITSELF = rules.STRUCTURAL | {rules.LIVE_WINDOW}
_HALF_WEIGHT_AGE = 80
_READ_BYTES = 300_000
_LEAST_WORTH = 0.05
# Rules drawn with underscores, pieces of formulas, and paths that name no folder.
_NOT_A_NAME = re.compile(r"___|[^_]_$|^\.*/")


def names_in_use(
    recent: Sequence[Message], folder: str, shown: str, room: int, most_read: int = _READ_BYTES
) -> str:
    """List the likeliest names that `shown` lacks, in `room` bytes. `recent` is newest first."""
    finder, unread = NameFinder(), most_read
    worth: dict[str, float] = defaultdict(float)
    for age, message in enumerate(recent):
        if message.status in ("dead", "candidate") and message.rule not in rules.STRUCTURAL:
            continue
        text = message.content if message.cut_rule in _BY_ITSELF else live_text(message)
        weight = _WEIGHTS.get(message.kind, _TOLD) * _HALF_WEIGHT_AGE / (_HALF_WEIGHT_AGE + age)
        for name in finder.names(text.replace(f"{folder}/", "")):
            worth[name] += weight
        if (unread := unread - len(text)) < 0:
            break
    for name in finder.names(shown):
        worth.pop(name, None)
    return " ".join(sorted(_best(worth, room)))


def _best(worth: dict[str, float], room: int) -> list[str]:
    names = [name for name in worth if worth[name] >= _LEAST_WORTH and not _NOT_A_NAME.search(name)]
    with_folder = {name.rpartition("/")[2] for name in names if "/" in name}
    kept = []
    for name in sorted(names, key=lambda name: (-worth[name] / (len(name) + 8), name)):
        if len(name) < room and name not in with_folder:
            kept.append(name)
            room -= len(name) + 1
    return kept
