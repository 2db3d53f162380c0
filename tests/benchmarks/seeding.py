"""Made-up messages of 500 bytes, and a project that holds many of them."""

import itertools
import random
import time
from contextlib import closing

from forestay.base.settings import Settings
from forestay.core.database import connect
from forestay.core.schema import prepare_database
from forestay.core.scope import NOWHERE, Caller, Scope
from forestay.features.context import recording, sessions
from forestay.features.context.model import NewMessage
from forestay.features.projects.locating import locate
from forestay.features.search import index as search
from forestay.features.search.entries import EVERYTHING
from tests.harness.git import init_repository

COMMONEST_WORD, RARE_WORD = "request", "zanzibar"
SYLLABLES = [consonant + vowel for consonant in "bdfklmnprstv" for vowel in "aeiou"]
WORDS = ["".join(parts) for parts in itertools.product(SYLLABLES, repeat=3)]
WORDS = random.Random(0).sample(WORDS, 20_000)
ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
PLAN = {
    "name": "Shop",
    "vision": "A small web shop that one person can run.",
    "successCriteria": ["An order takes under a minute", "No order is lost"],
    "constraints": [
        {"type": "technical", "description": f"Use no {name} server", "rationale": "One process"}
        for name in ("database", "cache", "queue")
    ],
    "phases": [
        {
            "name": phase,
            "objective": f"Finish the {phase}",
            "deliverables": [phase],
            "milestones": [
                {"description": f"{step} the {phase}", "acceptanceCriteria": ["Its tests pass"]}
                for step in ("Design", "Build", "Document")
            ],
        }
        for phase in ("catalog", "cart", "checkout")
    ],
}


def texts(seed):
    """Word frequencies follow Zipf's law. Each names a file, and holds the commonest word."""
    chance = random.Random(seed)
    while True:
        one, other, *words = chance.choices(WORDS, cum_weights=ZIPF, k=80)
        yield f"The {COMMONEST_WORD} in src/{one}_{other}.py: {' '.join(words)}"[:500]


def history(count):
    """Every twentieth is the user's. Three hold the rare word."""
    for number, text in zip(range(count), texts(count), strict=False):
        rare = number in (0, count // 2, count - 1)
        yield "answer" if number % 20 else "prompt", f"{RARE_WORD} {text}"[:500] if rare else text


def seed(server, count):
    """All in the session that `context_add` appends to, which is the hardest case."""
    init_repository(server.project)
    prepare_database(server.home, time.time(), 1)
    with closing(connect(server.home.database)) as tx:
        tx.execute("BEGIN")
        scope = Scope(tx, NOWHERE, Caller("benchmark"), time.time(), Settings(), writing=True)
        scope.checkout = locate(scope, str(server.project))
        batch = (NewMessage(kind, text) for kind, text in history(count))
        recording.record(scope, sessions.find_or_start(scope, None), batch, redacted=True)
        while search.index_batch(tx, EVERYTHING):
            pass
        tx.commit()
    return server
