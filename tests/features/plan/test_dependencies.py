import json

from tests.features.plan.samples import KNOTS, make_plan, plan_in, refusal


async def depend(app, repo, milestone, *on):
    return await app.call("amend_plan", repo, id=milestone, dependsOn=list(on), reason="Order")


async def set_status(app, repo, milestone, status, **more):
    return await app.call("update_progress", repo, milestoneId=milestone, status=status, **more)


async def test_an_agent_is_pointed_at_a_ready_milestone_even_in_a_later_phase(app, repo):
    parse, predict, table, springs = await make_plan(app, repo)
    await depend(app, repo, parse, predict)
    await depend(app, repo, predict, springs, springs)

    told = await app.call("get_current_focus", repo)
    assert told["priorityTasks"] == ["Mark spring tides"]
    listed = [(m["id"], m["dependsOn"]) for m in told["activeMilestones"]]
    assert listed == [(springs, []), (parse, [predict]), (predict, [springs])]
    brief = (await app.cli("brief", "--project", str(repo))).stdout
    assert f"Next ({springs}): Mark spring tides" in brief
    assert f'Waiting ({predict}): Predict water heights | Waits for "Mark spring tides"' in brief

    assert (await set_status(app, repo, table, "completed"))["nextMilestone"]["id"] == springs
    assert (await set_status(app, repo, springs, "completed"))["nextMilestone"]["id"] == predict


async def test_a_ready_milestone_comes_before_a_blocked_one(app, repo):
    parse, predict, table, springs = await make_plan(app, repo)
    await app.call("amend_plan", repo, id=parse, blockers=["No data"], reason="Stuck")
    told = await app.call("get_current_focus", repo)
    assert told["priorityTasks"] == ["Predict water heights", "Parse harmonic constants"]
    brief = (await app.cli("brief", "--project", str(repo))).stdout
    assert brief.index(f"Next ({predict})") < brief.index(f"({parse})")

    for done, following in [(springs, predict), (predict, table), (table, parse)]:
        assert (await set_status(app, repo, done, "completed"))["nextMilestone"]["id"] == following


async def test_starting_a_milestone_that_waits_says_so(app, repo):
    parse, predict, *_ = await make_plan(app, repo)
    await depend(app, repo, predict, parse)
    started = await set_status(app, repo, predict, "in_progress")
    assert f'waits for "Parse harmonic constants" ({parse})' in started["message"]
    await set_status(app, repo, parse, "completed")
    assert "waits" not in (await set_status(app, repo, predict, "in_progress"))["message"]


async def test_a_cycle_and_an_unknown_id_are_refused_by_name(app, repo):
    parse, predict, table, springs = await make_plan(app, repo)
    await depend(app, repo, predict, parse)
    await depend(app, repo, table, predict)
    before = await plan_in(app, repo)

    cycle = (await refusal(depend(app, repo, parse, table))).message
    assert f'({predict}) waits for "Parse harmonic constants"' in cycle
    assert table in cycle and springs not in cycle
    assert "cycle" in (await refusal(depend(app, repo, springs, springs))).message
    assert "'m-none'" in (await refusal(depend(app, repo, parse, "m-none"))).message
    assert await plan_in(app, repo) == before


async def test_retiring_a_milestone_frees_those_that_depended_on_it(app, repo):
    parse, _, table, _ = await make_plan(app, repo)
    await depend(app, repo, table, parse)
    engine = (await plan_in(app, repo)).phases[0].id
    retired = await app.call("amend_plan", repo, id=engine, action="retire", reason="Bought one")
    assert table in retired["message"]
    assert (await plan_in(app, repo)).milestones[0].depends_on == []


async def test_archives_and_exports_keep_dependencies(app, repo, make_repo, tmp_path):
    parse, predict, *_ = await make_plan(app, repo)
    await depend(app, repo, predict, parse)
    replaced = await app.call("initialize_master_plan", repo, **KNOTS)
    await app.call("restore_archive", repo, archiveId=replaced["archivePath"])
    file, other = tmp_path / "export.json", make_repo("other")
    await app.cli("export", str(file), "--project", str(repo))
    await app.cli("import", str(file), "--project", str(other))
    assert (await plan_in(app, other)).milestones[1].depends_on == [parse]
    (amendment,) = (await app.call("review_decisions", other))["amendments"]
    assert (amendment["before"], amendment["after"]) == ({"dependsOn": []}, {"dependsOn": [parse]})

    exported = json.loads(file.read_text())
    exported["records"]["plan"]["phases"][0]["milestones"][0]["dependsOn"] = [predict]
    file.write_text(json.dumps(exported))
    refused = await app.cli("import", str(file), "--project", str(make_repo("third")), check=False)
    assert refused.returncode and "cycle" in refused.stderr


async def test_the_command_shows_progress_claims_and_what_is_ready(app, repo):
    assert "No plan yet" in (await app.cli("plan", "--project", str(repo))).stdout
    parse, predict, table, springs = await make_plan(app, repo)
    await depend(app, repo, table, parse, predict)
    await set_status(app, repo, parse, "completed")
    await set_status(app, repo, predict, "in_progress", agent="ana", blockers=["No \x1b[2Jdata"])

    shown = " ".join((await app.cli("plan", "--project", str(repo))).stdout.split())
    for expected in (
        "Tides: 1 of 4 milestones done (25%)",
        f"in progress {predict} Predict water heights Claimed by ana",
        "Blocked: No \ufffd[2Jdata",
        f"waiting {table} Print a weekly table Depends on {parse}",
        f"Waits for {predict}: Predict water heights",
        f"ready {springs}",
    ):
        assert expected in shown
    read = json.loads((await app.cli("plan", "--json", "--project", str(repo))).stdout)
    assert (read["ready"], read["waiting"]) == ([springs], {table: [predict]})
