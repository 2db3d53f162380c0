from forestay.features.alignment.forbids import Forbids
from forestay.guards.check import check
from forestay.features.alignment.model import Action, Boundary, FileChange

ROOT = "/nowhere/shop"


def rule(severity="error", **forbids):
    return Boundary("r1", "Keep out", "It broke once", "rule", severity, Forbids(**forbids))


def constraint(**forbids):
    return Boundary("c1", "Not in v1", "No time", forbids=Forbids(**forbids))


def run(line, boundary, root=ROOT):
    return [hit.target for hit in check(Action(str(root), shell=line), [boundary])]


def edit(path, added, boundary, removed="", root=ROOT):
    action = Action(str(root), changes=(FileChange(path, added, removed),))
    return [hit.target for hit in check(action, [boundary])]


FORCE_PUSH = rule(commands=[r"^git push\b.*--force(?!-)"])
