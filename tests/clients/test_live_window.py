"""In real OpenCode, old tool results leave the requests that the model receives."""

import json
import re
from itertools import pairwise

import psutil

from tests.clients.lab import Say, Shell, Tool

RESULTS = 18


def printing(number, **more):
    return Shell(f"seq -f 'line %g of part {number}, as a build would print it' 100", **more)


def conversation(request):
    """The request's text, without the cache marks that move along with its end."""
    body = {key: request.body.get(key) for key in ("system", "messages", "input")}
    return re.sub(r', "cache_control": \{[^}]*\}', "", json.dumps(body)).rpartition("]")[0]


def keeps_prefix(earlier, later):
    return conversation(later).startswith(conversation(earlier))


def test_requests_shrink_in_rare_batches_and_a_restored_result_is_back(lab):
    lab.setup("opencode")
    lab.call("add_rule", description="Use tabs", rationale="", severity="warn")
    steps = [
        *map(printing, range(RESULTS)),
        Shell("true", before=lab.restart_daemon),
        Say("Built."),
    ]

    first = lab.run("opencode", "Build every part, and never touch vendor/", steps).turns

    last = first[-1]
    rewrites = [not keeps_prefix(*pair) for pair in pairwise(first)]
    assert (sum(rewrites), rewrites[-1]) == (1, False)
    assert len(last.results) == RESULTS + 1
    assert last.results[0].startswith("[Forestay cut this result")
    assert all("line 100 of part" in result for result in last.results[-10:-1])
    assert "never touch vendor/" in last.text
    sizes = [sum(map(len, turn.results)) for turn in first]
    assert sizes[rewrites.index(True) + 1] < 0.8 * sizes[rewrites.index(True)]

    cut_id = re.search(r"cut_id=(\S+)", last.results[0])[1]
    steps = [Tool("context_restore", {"cut_id": cut_id}), Shell("true", before=lab.stop_daemon)]
    again = lab.run("opencode", "Look at part 0", [*steps, Say("Seen.")], resume=True).turns

    assert keeps_prefix(last, again[0])
    assert "line 100 of part 0" in again[1].results[0]
    assert keeps_prefix(again[1], again[2])
    lab.start_daemon()
    assert re.search(r"Saved +[\d,]+ tokens", lab.forestay("status"))


def test_a_request_goes_out_with_the_last_cuts_while_the_daemon_is_frozen(lab):
    lab.setup("opencode")
    lab.start_daemon()
    daemon = psutil.Process(lab.call("daemon_status")["pid"])
    steps = [Shell("true", before=daemon.suspend), Say("Built.", before=daemon.resume)]

    run = lab.run("opencode", "Build every part", [*map(printing, range(RESULTS)), *steps])

    *_, before, frozen = run.turns
    assert len(frozen.results) == RESULTS + 1
    assert frozen.results[0].startswith("[Forestay cut this result")
    assert keeps_prefix(before, frozen)


def test_with_the_setting_off_nothing_leaves(lab):
    lab.environment["FORESTAY_LIVE_PRUNE"] = "false"
    lab.setup("opencode")
    run = lab.run("opencode", "Build", [*map(printing, range(RESULTS)), Say("Built.")])
    assert "Forestay cut" not in run.turns[-1].text
