"""The daemon beside the floor. docs/performance.md explains each row."""

import asyncio
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import AsyncExitStack
from pathlib import Path

from tests.benchmarks.reporting import Row, report
from tests.benchmarks.seeding import PLAN, seed, texts
from tests.benchmarks.servers import Server, cpu_seconds, settle

ROUNDS = 5
CLIENTS, CALLS_EACH = 32, 60
WATCHED_PROJECTS, IDLE_SECONDS = 200, 30
NEW_TEXTS = texts(seed=1)


async def nothing(client):
    await client.call("nothing")


async def focus(client):
    await client.call("get_current_focus")


async def add(client):
    await client.call("context_add", content=next(NEW_TEXTS))


async def fresh_brief(client):
    await add(client)
    await focus(client)


async def cpu_ms(server, step, calls):
    """For each call, with the indexing and the writing of CONTEXT.md that follow a write."""
    async with server.connection() as client:
        before = cpu_seconds(server.pid)
        for _ in range(calls):
            await step(client)
    if step in (add, fresh_brief):
        await settle(server.pid)
    return (cpu_seconds(server.pid) - before) / calls * 1000


async def calls_a_second(server, step):
    async def client():
        async with server.connection() as connection:
            for _ in range(CALLS_EACH):
                await step(connection)

    began = time.perf_counter()
    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    rate = CLIENTS * CALLS_EACH / (time.perf_counter() - began)
    await settle(server.pid)
    return rate


async def start_seconds(server):
    async with server.running():
        return server.start_seconds


async def medians(trials):
    """Each trial once a round, so that all meet the same noise. The first round only warms up."""
    results = defaultdict(list)
    for _ in range(1 + ROUNDS):
        for name, (measure, *arguments) in trials.items():
            results[name].append(await measure(*arguments))
    return {name: statistics.median(values[1:]) for name, values in results.items()}


async def idle_percent(server):
    async with server.running(), server.connection() as client:
        for number in range(WATCHED_PROJECTS):
            (project := server.project / str(number)).mkdir(parents=True)
            await client.call("initialize_master_plan", project=str(project), **PLAN)
        await settle(server.pid)
        before = cpu_seconds(server.pid)
        await asyncio.sleep(IDLE_SECONDS)
        return (cpu_seconds(server.pid) - before) / IDLE_SECONDS * 100


async def measure(folder):
    floor = Server.floor(folder / "floor")
    small, usual, large = (
        seed(Server.forestay(folder / str(count)), count) for count in (1_000, 10_000, 100_000)
    )
    start = await medians({"floor": (start_seconds, floor), "ours": (start_seconds, usual)})
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(floor.running())
        for server in (small, usual, large):
            await stack.enter_async_context(server.running())
            async with server.connection() as client:
                await client.call("initialize_master_plan", **PLAN)
        await settle(small.pid, usual.pid, large.pid)
        sizes = {"1k": small, "10k": usual, "100k": large}
        cpu = await medians(
            {"floor": (cpu_ms, floor, nothing, 500)}
            | {f"focus {size}": (cpu_ms, server, focus, 500) for size, server in sizes.items()}
            | {f"brief {size}": (cpu_ms, sizes[size], fresh_brief, 15) for size in ("1k", "100k")}
            | {f"add {size}": (cpu_ms, server, add, 200) for size, server in sizes.items()}
        )
        rate = await medians(
            {"floor": (calls_a_second, floor, nothing), "ours": (calls_a_second, usual, add)}
        )
        memory = usual.resident_mib(), floor.resident_mib()
    idle = await idle_percent(Server.forestay(folder / "idle"))
    return [
        Row("get_current_focus : floor", cpu["focus 10k"], cpu["floor"], "ms", at_most=2),
        Row("context_add : floor", cpu["add 10k"], cpu["floor"], "ms", at_most=3.5),
        Row("get_current_focus, 100k : 1k", cpu["focus 100k"], cpu["focus 1k"], "ms", at_most=1.25),
        Row("context_add, 100k : 1k", cpu["add 100k"], cpu["add 1k"], "ms", at_most=1.25),
        Row("Fresh brief, 100k : 1k", cpu["brief 100k"], cpu["brief 1k"], "ms", at_most=2),
        Row("Writes from 32 clients : floor", rate["ours"], rate["floor"], "/s", at_least=0.4),
        Row("Memory : floor", *memory, "MiB", at_most=1.4),
        Row("Start to healthy : floor", start["ours"], start["floor"], "s", at_most=1.5),
        Row("Idle, 200 projects : one core", idle, 100, "%", at_most=0.005),
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="forestay-") as made:
        sys.exit(report(asyncio.run(measure(Path(made)))))
