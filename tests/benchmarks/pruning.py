"""What a prune costs the daemon, and what it costs other clients meanwhile."""

import asyncio
import json
import random
import statistics
import sys
import tempfile
import time
from contextlib import closing
from itertools import count
from pathlib import Path

from forestay.base.settings import Settings
from forestay.base.text import count_tokens
from forestay.core.database import connect
from forestay.core.scope import NOWHERE, Caller, Scope
from forestay.features.context import recording, sessions
from forestay.features.context.model import NewMessage
from forestay.features.projects.locating import locate
from forestay.features.search import index as search
from forestay.features.search.entries import EVERYTHING
from tests.benchmarks.reporting import Row, report
from tests.benchmarks.seeding import WORDS, ZIPF, seed
from tests.benchmarks.servers import Server, cpu_seconds, settle

TOKENS, ROUNDS, FLOOR_CALLS = 250_000, 5, 500


def conversation(chance):
    """Made-up coding work, about 70% of it tool results."""

    def words(number):
        return chance.choices(WORDS, cum_weights=ZIPF, k=number)

    def prose(sentences):
        return "\n".join(f"{' '.join(words(12)).capitalize()}." for _ in range(sentences))

    def code(length):
        shapes = [
            "    {0}_{1} = {2}({3}, {4}={5})",
            "    if {0}.{1} and {2}:",
            "",
            "    # {0} {1} {2}",
        ]
        return [chance.choice(shapes).format(*words(6)) for _ in range(length)]

    def tool(number, action, arguments, output, **about):
        call_id = f"{number}-{action}"
        yield NewMessage("call", arguments, tool=action, call_id=call_id, action=action, **about)
        yield NewMessage("result", output, call_id=call_id, failed=False)

    for number in count():
        path = "src/{}/{}.py".format(*words(2))
        listing = "\n".join(f"{at:6}\t{line}" for at, line in enumerate(code(150), 1))
        printed = "\n".join("tests/test_{}.py::test_{} PASSED".format(*words(2)) for _ in range(20))
        if number % 5 == 0:
            yield NewMessage("prompt", prose(3))
        yield from tool(number, "read", path, listing, paths=(path,))
        yield NewMessage("answer", prose(8))
        yield from tool(number, "edit", "\n".join([path, *code(55)]), "Edited.", paths=(path,))
        yield from tool(number, "shell", "pytest -v", printed, command="pytest -v")


def add_session(server, name, tokens):
    """It does not prune itself, so that all the work is left for the measured call."""
    batch = []
    for message in conversation(random.Random(name)):
        batch.append(message)
        if (tokens := tokens - count_tokens(message.text)) <= 0:
            break
    with closing(connect(server.home.database)) as tx:
        tx.execute("BEGIN")
        scope = Scope(tx, NOWHERE, Caller(), time.time(), Settings(noise_percent=100), writing=True)
        scope.checkout = locate(scope, str(server.project))
        recording.record(scope, sessions.find_or_start(scope, name), batch, redacted=True)
        while search.index_batch(tx, EVERYTHING):
            pass
        tx.commit()


async def prune(connection, session, tokens):
    reply = await connection.call("context_prune", session_id=session, budget_tokens=tokens // 4)
    result = json.loads(reply)
    assert result["tokens_before"] >= tokens > 4 * result["tokens_after"] - 4, result


async def empty_calls(connection):
    for _ in range(FLOOR_CALLS):
        await connection.call("nothing")


async def cpu_ms(server, work):
    before = cpu_seconds(server.pid)
    await work
    return 1000 * (cpu_seconds(server.pid) - before)


async def waits_ms(connection, busy):
    """How long another client's writes take until `busy` is done."""
    waits = []
    while not busy.done():
        began = time.perf_counter()
        await connection.call("context_add", content="Another client's remark.")
        waits.append(1000 * (time.perf_counter() - began))
        await asyncio.sleep(0.02)
    await busy
    return waits


async def measure(folder):
    floor, daemon = Server.floor(folder / "floor"), seed(Server.forestay(folder / "forestay"), 20)
    for number in range(ROUNDS + 1):
        add_session(daemon, f"small-{number}", TOKENS)
    for name in ("large", "large-again"):
        add_session(daemon, name, 10 * TOKENS)
    async with (
        floor.running(),
        daemon.running(),
        floor.connection() as empty,
        daemon.connection() as one,
    ):
        await empty_calls(empty)
        await prune(one, f"small-{ROUNDS}", TOKENS)
        await settle(daemon.pid)
        rounds = [
            (
                await cpu_ms(floor, empty_calls(empty)),
                await cpu_ms(daemon, prune(one, f"small-{number}", TOKENS)),
            )
            for number in range(ROUNDS)
        ]
        large = await cpu_ms(daemon, prune(one, "large", 10 * TOKENS))
        began = time.perf_counter()
        async with daemon.connection() as other:  # Only now, since a silent one is closed.
            pruning = asyncio.create_task(prune(one, "large-again", 10 * TOKENS))
            waits = await waits_ms(other, pruning)
        lasted = 1000 * (time.perf_counter() - began)
    calls, small = map(statistics.median, zip(*rounds, strict=True))
    print(f"{len(waits)} writes during a prune took {statistics.median(waits):.1f} ms (median)")
    return [
        Row("prune : 500 empty calls", small, calls, "ms", at_most=1),
        Row("prune of ten times the session", large, small, "ms", at_most=15),
        Row("longest write meanwhile : prune", max(waits), lasted, "ms", at_most=0.1),
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="forestay-") as made:
        sys.exit(report(asyncio.run(measure(Path(made).resolve()))))
