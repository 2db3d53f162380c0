from forestay.features.alignment.forbids import Forbids
from forestay.guards.check import check
from forestay.guards.messages import describe_hits
from forestay.features.alignment.model import Action, Boundary
from tests.guards.samples import FORCE_PUSH, ROOT, constraint, rule


def test_only_an_error_rule_denies_and_never_for_a_term():
    forbids = {"paths": "a", "commands": "^touch", "packages": "b", "terms": "c"}
    action = Action(ROOT, shell="touch a; npm i b; ./c")

    def denied(boundary):
        return {hit.trigger: hit.denies for hit in check(action, [boundary])}

    assert denied(rule(**forbids)) == {name: name != "terms" for name in forbids}
    assert denied(rule("warn", **forbids)) == dict.fromkeys(forbids, False)
    assert denied(constraint(**forbids)) == dict.fromkeys(forbids, False)


def test_a_denial_quotes_the_rule_and_its_reason():
    hits = check(Action(ROOT, shell="git push --force"), [constraint(commands="push"), FORCE_PUSH])
    message = describe_hits(hits)
    assert message.startswith("Forestay denied")
    assert '"Keep out" (reason: It broke once)' in message
    assert "Not in v1" not in message


def test_a_pattern_that_runs_out_of_time_leaves_the_others_working():
    slow = Boundary("r0", "Slow", forbids=Forbids.stored({"commands": ["(a|aa)+$"]}))
    action = Action(ROOT, shell="a" * 80 + "!; git push --force")
    assert [hit.boundary.id for hit in check(action, [slow, FORCE_PUSH])] == ["r1"]
