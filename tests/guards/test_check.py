import subprocess
import sys
from pathlib import Path

import pytest

import forestay
from forestay.features.alignment.patterns import match_on_any_thread
from forestay.guards.check import check
from forestay.guards.messages import describe_hits
from forestay.guards.model import Action, Boundary, Patterns
from forestay.guards.patterns import match_on_main_thread
from tests.guards.samples import FORCE_PUSH, ROOT, constraint, rule


def test_only_an_error_rule_denies_and_never_for_a_term():
    forbids = {"paths": "a", "commands": "^touch", "packages": "b", "terms": "c"}
    action = Action(ROOT, shell="touch a; npm i b; ./c")

    def denied(boundary):
        return {hit.trigger: hit.denies for hit in check(action, [boundary]).hits}

    assert denied(rule(**forbids)) == {name: name != "terms" for name in forbids}
    assert denied(rule("warn", **forbids)) == dict.fromkeys(forbids, False)
    assert denied(constraint(**forbids)) == dict.fromkeys(forbids, False)


def test_a_denial_quotes_the_rule_and_its_reason():
    hits, _ = check(
        Action(ROOT, shell="git push --force"), [constraint(commands="push"), FORCE_PUSH]
    )
    message = describe_hits(hits)
    assert message.startswith("Forestay denied")
    assert '"Keep out" (reason: It broke once)' in message
    assert "Not in v1" not in message


either_matcher = pytest.mark.parametrize("matcher", [match_on_main_thread, match_on_any_thread])


@either_matcher
def test_a_pattern_that_runs_out_of_time_is_named_and_leaves_the_others_working(matcher):
    slow = Boundary("c0", "Slow", forbids=Patterns(commands=("(a|aa)+$",)))
    action = Action(ROOT, shell="a" * 80 + "!; git push --force")
    hits, unchecked = check(action, [slow, FORCE_PUSH], matcher)
    assert [hit.boundary.id for hit in hits] == ["r1"]
    assert unchecked == ["a pattern of constraint c0 took too long"]


@either_matcher
def test_posix_classes_mean_the_same_to_both_matchers(matcher):
    boundary = rule(commands="^npm[[:space:]]+[^[:digit:]]")
    assert check(Action(ROOT, shell="npm ci"), [boundary], matcher).hits
    assert check(Action(ROOT, shell="npm 1"), [boundary], matcher) == ([], [])


@pytest.mark.parametrize("pattern", [r"^npm \p{L}+", "(?<=npm +)ci", "^(?:npm cy){e<=1}"])
def test_syntax_beyond_the_standard_library_works_in_the_daemon_and_is_named_elsewhere(pattern):
    action, rules = Action(ROOT, shell="npm ci"), [rule(commands=pattern)]
    assert check(action, rules, match_on_any_thread).hits
    assert check(action, rules).unchecked == [
        "a pattern of rule r1 uses syntax that only the daemon reads"
    ]


def test_a_check_needs_only_the_standard_library():
    script = """
import sys; sys.path.append(sys.argv[1])
from forestay.guards.check import check
from forestay.guards.messages import describe_hits
from forestay.guards.model import *
rule = Boundary("r", "Use pnpm", "", "rule", "error", Patterns(commands=("^npm ",)))
print(describe_hits(check(Action("/nowhere", shell="sudo npm ci"), [rule]).hits))
print({name.partition(".")[0] for name in sys.modules} - sys.stdlib_module_names - {"__main__"})
"""
    packages = Path(forestay.__file__).parents[1]
    said = subprocess.check_output([sys.executable, "-I", "-S", "-c", script, packages], text=True)
    assert "It runs `npm ci`" in said
    assert said.endswith("{'forestay'}\n")
