"""What the installed hook costs: `python -m tests.benchmarks.hook`.

CPU is that of the whole command as a client runs it, both shells included, interleaved with a
bare interpreter. Waits are wall time, the slowest of five, since a frozen daemon costs no CPU.
"""

import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from forestay.agents.hooks.installation import hook_command, write_launcher
from forestay.agents.hooks.spool import Spool
from forestay.base.home import Home
from tests.benchmarks.reporting import Row, report
from tests.harness.daemons import Daemon, free_port
from tests.harness.editors import Payloads
from tests.harness.git import init_repository
from tests.harness.waiting import wait_until

ROUNDS = 200
BARE = [sys.executable, "-I", "-S", "-c", "pass"]
OUTPUT = "tests/test_cart.py::test_total PASSED\n" * 100
TRANSCRIPT_MIB = 20


def run(command, payload=None):
    """CPU seconds, wall seconds and output."""
    data = json.dumps(payload).encode()
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    done = subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True)
    wall, after = time.monotonic() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    return sum(after[:2]) - sum(before[:2]), wall, done.stdout.decode()


def tool_events(hook, claude):
    events = {
        "before a tool call": lambda n: claude.will_run(f"pytest -k case{n}"),
        "after a tool call": lambda n: claude.ran(f"pytest -k case{n}", f"{n}\n{OUTPUT}"),
    }
    bare, costs = [], {name: [] for name in events}
    for number in range(ROUNDS):
        bare.append(run(BARE)[0])
        for name, payload in events.items():
            costs[name].append(run(hook, payload(number)))
    for name, runs in costs.items():
        cpu = median(cpu for cpu, _, _ in runs)
        yield Row(f"hook {name}", cpu * 1000, median(bare) * 1000, "ms", at_most=2)


def waits(hook, claude, daemon, transcript):
    def slowest(name, payloads, expected=""):
        runs = [run(hook, payload) for payload in payloads]
        assert all(expected in printed for _, _, printed in runs), name
        if saved := sum("not answering" in printed for _, _, printed in runs):
            name += f" ({saved} saved)"
        return Row(name, max(wall for _, wall, _ in runs), 1, "s", at_most=1)

    restarts = [claude.start("compact")] * 5
    yield slowest("brief after a compaction", restarts, "No force push")
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        yield slowest("prompt, daemon frozen", [claude.prompt("Go on") for _ in range(5)])
        pushes = [claude.will_run("git push --force") for _ in range(5)]
        yield slowest("denial, daemon frozen", pushes, "denied")
        yield slowest("brief, daemon frozen", restarts, "No force push")
        yield slowest("8 MiB result, daemon frozen", [claude.ran("make", OUTPUT * 2200)] * 5)
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    wait_until(lambda: not Spool(daemon.home).waiting())
    behind = [claude.start("compact", transcript_path=str(transcript))] * 5
    yield slowest(f"brief, {TRANSCRIPT_MIB} MiB unread", behind, "No force push")
    daemon.stop()
    yield slowest("brief, daemon down", restarts, "No force push")


def write_transcript(path):
    with path.open("w") as file:
        for number in range(TRANSCRIPT_MIB * 2**20 // len(OUTPUT)):
            message = {"content": f"{number}\n{OUTPUT}"}
            print(
                json.dumps({"type": "assistant", "uuid": str(number), "message": message}),
                file=file,
            )
    return path


def main():
    with tempfile.TemporaryDirectory(prefix="forestay-") as made:
        folder = Path(made).resolve()
        os.environ.pop("FORESTAY_OFF", None)
        os.environ |= {"FORESTAY_HOME": str(folder / "state"), "FORESTAY_PORT": str(free_port())}
        home, repo = Home.find(), init_repository(folder / "shop")
        write_launcher(home)
        hook, claude = ["/bin/sh", "-c", hook_command("claude", home)], Payloads("claude", repo)
        daemon = Daemon(home, folder / "daemon.log").start()
        try:
            rule = {"description": "No force push", "rationale": "Shared", "severity": "error"}
            daemon.call("add_rule", repo, **rule, forbids={"commands": ["push.*--force"]})
            run(hook, claude.prompt("Fix the cart total"))
            rows = list(tool_events(hook, claude))
            wait_until(lambda: not Spool(home).waiting())
            status = daemon.call("context_status", repo, session_id=claude.session)
            stored = status["messages"] + status["cuts"]
            assert stored >= 1 + 2 * ROUNDS, "the measured events were not all recorded"
            rows += waits(hook, claude, daemon, write_transcript(folder / "session.jsonl"))
        finally:
            daemon.stop()
    return report(rows)


if __name__ == "__main__":
    sys.exit(main())
