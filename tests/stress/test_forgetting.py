"""`forget` rewrites the database, and must end although other sessions keep writing."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from types import SimpleNamespace

from tests.benchmarks.seeding import seed
from tests.stress import traffic
from tests.stress.scale import FULL, sized


def test_forget_ends_on_a_busy_daemon(stopped_daemon, make_repo, tmp_path, report):
    large = SimpleNamespace(home=stopped_daemon.home, project=tmp_path / "large")
    large.home.create()
    seed(large, sized(short=1_000, full=100_000))
    daemon, elsewhere, done = stopped_daemon.start(), make_repo("elsewhere"), threading.Event()

    def forget(word):
        added = daemon.call("context_add", large.project, role="user", content=f"Call {word}")
        began = time.monotonic()
        daemon.call("forget", large.project, id=added["message_id"])
        took = time.monotonic() - began
        assert word.encode() not in daemon.home.database.read_bytes()
        return took

    def prompt_four_times_a_second():
        sent = 0
        while not (sent and done.wait(0.25)):
            sent += 1
            traffic.hook(daemon.home, elsewhere, "busy", "UserPromptSubmit", prompt=f"Go {sent}")
        return sent

    forget("warmupword")
    quiet = median(forget(f"quietword{n}") for n in range(3))
    with ThreadPoolExecutor(1) as pool:
        prompting = pool.submit(prompt_four_times_a_second)
        try:
            busy = median(forget(f"busyword{n}") for n in range(3))
        finally:
            done.set()
    kept = daemon.call("context_status", elsewhere, session_id="busy")
    assert kept["messages"] == prompting.result()
    report(f"{quiet:.1f} s on a quiet daemon, {busy:.1f} s beside {prompting.result()} prompts")
    assert busy <= 2 * quiet or not FULL
