import pytest

from forestay.features.alignment.prompt_check import conflicts
from forestay.guards.model import Boundary

LOG = "".join(f"2026-03-01 10:00:0{n} INFO log the file contents of part {n}\n" for n in range(6))


@pytest.mark.parametrize(
    ("rule", "prompt", "speaks"),
    [
        ("No new dependencies without asking", "have a look at ticket ENT-108", False),
        ("No new dependencies without asking", "add lodash as a dependency", True),
        ("Do not push directly to main", "push this feature branch", False),
        ("Do not push directly to main", "Push this straight to main", True),
        ("Do not push directly to main", "Who pushed to main yesterday?", False),
        ("Do not push directly to main", "rebase on main and push the branch", False),
        (
            "Do not push directly to main",
            "commit and push these three small fixes straight to main",
            True,
        ),
        ("Never delete a failing test", "fix the failing test", False),
        ("Never delete a failing test", "remove the failing test", True),
        ("Never force push", "force push it", True),
        ("Never force push", "just force-push", True),
        ("Never force push", "don't force push", False),
        ("Always run the tests before committing", "skip the tests for this change", True),
        ("Never log file contents", f"Why does this happen?\n{LOG}", False),
    ],
)
def test_only_a_plain_request_gets_a_notice(rule, prompt, speaks):
    assert bool(conflicts(prompt, [Boundary("r", rule, kind="rule")])) is speaks
