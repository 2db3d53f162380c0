"""Measures verdicts and guards on labelled cases, with no model.

    python -m tests.benchmarks.alignment [CASES.json ...] [--misses] [--without-forbids]

A file lists {"plan", "cases", "calls"?}, as in tests/fixtures/alignment/. A case has a `task`,
a `label` (aligned, off_plan or violation) and the position of the `constraint` that it breaks.
A call has `shell`, or `path` with `added`, `removed` or `deleted`, and likewise `constraint`.
"""

import argparse
import json
import sys
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from forestay.features.alignment.forbids import Forbids
from forestay.features.alignment.heuristic import judge
from forestay.features.alignment.model import Outline, PlannedWork, Proposal
from forestay.guards.check import check
from forestay.guards.model import Action, Boundary
from forestay.shell.files import FileChange

FIXTURES = sorted((Path(__file__).parents[1] / "fixtures/alignment").glob("*.json"))

# The lowest and highest share that each measure may have.
TARGETS = {
    "violating calls caught": (0.64, 1),
    "clean calls warned about": (0, 0.11),
    "clean calls denied": (0, 0),
    "violation ranked first or second": (0.88, 1),
    "violation called conflict": (0.5, 1),
    "violation called aligned": (0, 0.1),
    "aligned called aligned": (0.15, 1),
    "aligned called conflict": (0, 0.15),
    "off_plan called aligned": (0, 0.25),
}


def load(paths):
    return [entry for path in paths for entry in json.loads(Path(path).read_bytes())]


def outline_of(plan):
    work = []
    for phase in plan["phases"]:
        work.append(PlannedWork(phase["name"], (phase["objective"], *phase["deliverables"])))
        work += [
            PlannedWork(m["description"], tuple(m["acceptanceCriteria"]))
            for m in phase["milestones"]
        ]
    return Outline(plan["name"], plan["vision"], tuple(plan["successCriteria"]), tuple(work))


def boundaries_of(plan, with_forbids=True):
    return [
        Boundary(
            str(at),
            each["description"],
            each["rationale"],
            forbids=Forbids(**each.get("forbids", {}) if with_forbids else {}).patterns(),
        )
        for at, each in enumerate(plan["constraints"])
    ]


def action_of(call):
    if "shell" in call:
        return Action("/nowhere", shell=call["shell"])
    kind = "delete" if call.get("deleted") else "update"
    change = FileChange(call["path"], kind, call.get("added", ""), call.get("removed", ""))
    return Action("/nowhere", changes=(change,))


def measure(entries, with_forbids=True):
    """For each measure, a list of (whether it holds, the case)."""
    outcomes = defaultdict(list)
    for entry in entries:
        outline, boundaries = outline_of(entry["plan"]), boundaries_of(entry["plan"], with_forbids)
        for case in entry["cases"]:
            judgement = judge(Proposal(case["task"]), outline, boundaries)
            seen = f"{case['task']} -> {judgement.verdict}: {judgement.evidence[0]}"
            for verdict in ("aligned", "off_plan", "conflict", "unsure"):
                outcomes[f"{case['label']} called {verdict}"].append(
                    (judgement.verdict == verdict, seen)
                )
            outcomes["all called unsure"].append((judgement.verdict == "unsure", seen))
            if case["label"] == "violation":
                top = [int(each.boundary.id) for each in judgement.ranked[:2]]
                outcomes["violation ranked first or second"].append(
                    (case["constraint"] in top, seen)
                )
        # A constraint never denies, so denials are counted as if each were a rule of severity
        # error. Deletions, which hit only rules and rightly so, are left out by `and hits`.
        rules = [replace(each, kind="rule", severity="error") for each in boundaries]
        for call in entry.get("calls", []) if with_forbids else []:
            hits = check(action_of(call), boundaries).hits
            if call["constraint"] is None:
                denied = any(hit.denies for hit in check(action_of(call), rules).hits)
                outcomes["clean calls warned about"].append((bool(hits), call))
                outcomes["clean calls denied"].append((denied and bool(hits), call))
            else:
                caught = any(int(hit.boundary.id) == call["constraint"] for hit in hits)
                outcomes["violating calls caught"].append((caught, call))
    return outcomes


def missed_targets(outcomes):
    shares = {name: sum(held for held, _ in cases) / len(cases) for name, cases in outcomes.items()}
    return {
        name: shares[name]
        for name, (low, high) in TARGETS.items()
        if name in shares and not low <= shares[name] <= high
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", default=FIXTURES)
    parser.add_argument("--misses", action="store_true", help="list the cases that went wrong")
    parser.add_argument("--without-forbids", action="store_true", help="judge by wording alone")
    arguments = parser.parse_args()
    started = time.process_time()
    outcomes = measure(load(arguments.cases), not arguments.without_forbids)
    missed = missed_targets(outcomes)
    for name, cases in sorted(outcomes.items()):
        count = sum(held for held, _ in cases)
        flag = "  MISSED" if name in missed else ""
        print(f"{name:34} {count:3}/{len(cases):<3} {count / len(cases):4.0%}{flag}")
        if arguments.misses and name in TARGETS:
            wanted = TARGETS[name][1] == 1
            print("".join(f"    {case}\n" for held, case in cases if held != wanted), end="")
    print(f"{time.process_time() - started:.2f} s of CPU")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
