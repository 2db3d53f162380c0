from forestay.core.scope import Caller
from forestay.features.plan.store import boundaries, changes
from forestay.features.transfer import records
from tests.features.plan.samples import (
    KNOTS,
    add_rule,
    add_worktree,
    constraints_in,
    decide,
    make_plan,
    plan_in,
    read,
    refusal,
)


async def amend(app, repo, **given):
    return (await app.call("amend_plan", repo, **{"reason": "The user asked"} | given))["id"]


async def test_the_vision_changes_and_the_reason_is_logged(app, repo):
    await make_plan(app, repo)
    await amend(app, repo, vision="Tides and currents.", reason="Racers need currents")
    assert (await plan_in(app, repo)).vision == "Tides and currents."
    (logged,) = (await app.call("review_decisions", repo))["amendments"]
    assert logged["reason"] == "Racers need currents"
    assert logged["text"] == "Changed vision: Tides and currents."


async def test_phases_and_milestones_are_added_edited_and_retired(app, repo):
    first, second, *_ = await make_plan(app, repo)
    tables = (await plan_in(app, repo)).phases[1].id
    checks = await amend(app, repo, action="add", kind="phase", name="Checks", before=tables)
    await amend(app, repo, action="add", kind="milestone", phaseId=checks, description="Compare")
    await amend(app, repo, id=first, description="Parse constants")
    await amend(app, repo, id=tables, action="retire")
    await app.call("update_progress", repo, milestoneId=first, status="completed")
    await amend(app, repo, id=second, action="retire")

    plan = await plan_in(app, repo)
    assert [(p.name, p.status) for p in plan.phases] == [
        ("Engine", "completed"),
        ("Checks", "active"),
    ]
    assert [m.description for m in plan.milestones] == ["Parse constants", "Compare"]
    assert plan.milestones[0].acceptance_criteria == ["Has tests"]


async def test_rules_and_constraints_are_amended_with_no_plan(app, repo):
    rule = await add_rule(app, repo, "No force pushes", forbids={"commands": ["push.*--force"]})
    limit = await amend(app, repo, action="add", kind="constraint", type="time", description="May")
    await amend(app, repo, id=rule, severity="error")
    (edited,) = (await app.call("read_rules", repo))["rules"]
    assert (edited["severity"], edited["forbids"]["commands"]) == ("error", ["push.*--force"])

    await amend(app, repo, id=rule, forbids={})
    await amend(app, repo, id=limit, description="June")
    assert not any(found.forbids for found in await read(app, repo, boundaries.in_force))
    assert await constraints_in(app, repo) == ["June"]

    for retired in (rule, limit):
        await amend(app, repo, id=retired, action="retire")
    assert await read(app, repo, boundaries.in_force) == []


async def test_a_bad_amendment_names_the_cause_and_changes_nothing(app, repo):
    first, *_ = await make_plan(app, repo)
    before = await read(app, repo, records.dump)
    for given, cause in [
        ({"vision": "Other", "reason": " "}, "`reason`"),
        ({}, "`vision`"),
        ({"id": first}, "Nothing would change"),
        ({"id": first, "severity": "warn"}, "has no `severity`"),
        ({"id": first, "description": "x", "before": first}, "only places a new part"),
        ({"id": "m-x", "action": "retire"}, first),
        ({"id": first, "kind": "rule", "action": "retire"}, "No rule"),
        ({"action": "add", "kind": "rule", "description": "Be kind"}, "needs `severity`"),
        ({"action": "add", "kind": "milestone", "description": "x", "phaseId": "y"}, "No phase"),
        ({"action": "retire", "kind": "vision"}, "only be edited"),
        ({"action": "retire", "kind": "phase"}, "`id`"),
    ]:
        assert cause in (await refusal(amend(app, repo, **given))).message
    assert await read(app, repo, records.dump) == before


async def test_a_bad_pattern_is_refused_wherever_it_is_given(app, repo):
    bad = {"commands": ["(unclosed"]}
    limit = {"type": "scope", "description": "x", "rationale": "y", "forbids": bad}
    for calling in (
        add_rule(app, repo, "x", forbids=bad),
        app.call("add_constraint", repo, **limit),
        make_plan(app, repo, KNOTS | {"constraints": [limit]}),
        amend(app, repo, action="add", kind="constraint", **limit),
    ):
        assert "forbids.commands" in (await refusal(calling)).message
    assert await read(app, repo, records.dump) == records.Records()


async def test_news_is_what_others_changed_here_once_per_item(app, repo):
    first, *_ = await make_plan(app, repo)
    worktree = add_worktree(repo)
    (own,) = await make_plan(app, worktree, KNOTS)
    seen = await read(app, repo, lambda scope: scope.revision)
    other = {"caller": Caller("codex", "s-other")}

    await decide(app, repo, "Units?", "Metres", caller=Caller("claude", "s-me"))
    await decide(app, worktree, "Clock?", "UTC", **other)
    for status in ("in_progress", "completed"):
        await app.call("update_progress", repo, milestoneId=first, status=status, **other)
    await app.call("update_progress", worktree, milestoneId=own, status="completed", **other)
    rule = await add_rule(app, repo, "Be brief", **other)
    await amend(app, repo, id=rule, action="retire", **other)

    async def news(folder):
        found = await read(app, folder, lambda scope: changes.since(scope, seen, "s-me"))
        return [change.text for change in found]

    decided, retired = "Decided: UTC (Clock?)", "Retired rule: Be brief"
    assert await news(repo) == [decided, "Milestone completed: Parse harmonic constants", retired]
    assert await news(worktree) == [decided, "Milestone completed: Draw the bowline", retired]
    seen = await read(app, repo, lambda scope: scope.revision)
    assert await news(repo) == []
