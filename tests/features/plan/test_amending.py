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
    assert not any(any(found.forbids) for found in await read(app, repo, boundaries.in_force))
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


async def last_values(app, repo):
    logged = await read(app, repo, lambda scope: next(changes.amendments(scope)))
    return logged.before, logged.after


async def test_every_kind_of_amendment_records_the_values_before_and_after(app, repo):
    first, *_ = await make_plan(app, repo)
    plan = await plan_in(app, repo)
    rule = await add_rule(app, repo, "Be brief")
    limit = await amend(app, repo, action="add", kind="constraint", type="time", description="May")
    before, after = await last_values(app, repo)
    assert (before, after["description"], after["type"]) == (None, "May", "time")

    for target, field, old, new in [
        (None, "vision", plan.vision, "Currents"),
        (plan.phases[0].id, "name", "Engine", "Core"),
        (first, "acceptanceCriteria", ["Has tests"], []),
        (limit, "description", "May", "June"),
        (rule, "severity", "warn", "error"),
    ]:
        await amend(app, repo, id=target, **{field: new})
        assert await last_values(app, repo) == ({field: old}, {field: new})

    await amend(app, repo, id=plan.phases[1].id, action="retire")
    before, after = await last_values(app, repo)
    assert (before["milestones"], after) == (["Print a weekly table", "Mark spring tides"], None)
    told = (await app.call("review_decisions", repo))["amendments"]
    assert (told[-2]["before"], told[-2]["after"]) == ({"severity": "warn"}, {"severity": "error"})


async def test_long_values_are_whole_in_the_log_and_short_for_an_agent(app, repo):
    await make_plan(app, repo)
    for letter in "abcdefghijkl":
        await amend(app, repo, vision=f"{letter} " * 20_000, successCriteria=[letter] * 500)
    assert len((await last_values(app, repo))[0]["vision"]) == 40_000
    reviewed = await app.call("review_decisions", repo)
    assert reviewed["amendments"][-1]["before"]["vision"].startswith("k k k")
    assert len(str(reviewed)) < 20_000


async def test_phases_and_milestones_move_and_keep_their_progress(app, repo):
    a, b, c, d = await make_plan(app, repo)
    engine, tables = (phase.id for phase in (await plan_in(app, repo)).phases)
    await app.call("update_progress", repo, milestoneId=b, status="in_progress", agent="ana")
    for move, order in [
        ({"id": b, "before": a}, [[b, a], [c, d]]),
        ({"id": c}, [[b, a], [d, c]]),
        ({"id": b, "phaseId": tables}, [[a], [d, c, b]]),
        ({"id": tables, "before": engine}, [[d, c, b], [a]]),
    ]:
        await amend(app, repo, action="move", **move)
        plan = await plan_in(app, repo)
        assert [[m.id for m in phase.milestones] for phase in plan.phases] == order
    assert (plan.phases[0].status, plan.milestones[2].claim.agent) == ("active", "ana")
    assert await last_values(app, repo) == ({"position": 2}, {"position": 1})
    assert "being moved" in (await refusal(amend(app, repo, action="move", id=a, before=a))).message


async def test_blockers_change_without_touching_a_claim(app, repo):
    first, *_ = await make_plan(app, repo)
    await app.call("update_progress", repo, milestoneId=first, status="in_progress", agent="ana")
    await amend(app, repo, id=first, blockers=["No data", " "])
    milestone = (await plan_in(app, repo)).milestones[0]
    assert (milestone.blockers, milestone.claim.agent) == (["No data"], "ana")
