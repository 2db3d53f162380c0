from forestay.features.alignment.forbids import Forbids
from forestay.guards.check import check
from forestay.guards.model import Action, Boundary
from forestay.shell.files import FileChange

ROOT = "/nowhere/shop"


def rule(severity="error", **forbids):
    return Boundary(
        "r1", "Keep out", "It broke once", "rule", severity, Forbids(**forbids).patterns()
    )


def constraint(**forbids):
    return Boundary("c1", "Not in v1", "No time", forbids=Forbids(**forbids).patterns())


def run(line, boundary, root=ROOT):
    return [hit.target for hit in check(Action(str(root), shell=line), [boundary]).hits]


def edit(path, added, boundary, removed="", root=ROOT):
    action = Action(str(root), changes=(FileChange(path, "update", added, removed),))
    return [hit.target for hit in check(action, [boundary]).hits]


FORCE_PUSH = rule(commands=[r"^git push\b.*--force(?!-)"])
