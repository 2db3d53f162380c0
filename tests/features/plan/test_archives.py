from forestay.features.plan import lifecycle
from forestay.features.transfer import records
from tests.features.plan.samples import (
    KNOTS,
    TIDES,
    add_rule,
    add_worktree,
    constraint,
    constraints_in,
    decide,
    decisions_in,
    make_plan,
    plan_in,
    read,
    refusal,
    write,
)
from tests.harness.git import git

OF_TIDES = [given["description"] for given in TIDES["constraints"]]


async def fill(app, repo):
    """One of everything, the first of them before there is a plan."""
    await add_rule(app, repo, "Run the tests first")
    await app.call("add_constraint", repo, **constraint("Ship in May", "time"))
    await decide(app, repo, "Units?", "Metres")
    await app.call("append_scratchpad", repo, tag="idea", content="Cache the constants")
    await app.call("create_handoff", repo, summary="Parser done", brokenFeatures=[], nextSteps=[])
    first, *_ = await make_plan(app, repo)
    await app.call("update_progress", repo, milestoneId=first, status="completed", notes="Quick")
    return await read(app, repo, records.dump)


async def test_a_new_plan_names_the_constraints_that_it_lifts(app, repo):
    await fill(app, repo)
    again = await app.call("initialize_master_plan", repo, **TIDES)
    assert "went with it" not in again["summary"]

    fewer = TIDES | {"constraints": TIDES["constraints"][:1]}
    summary = (await app.call("initialize_master_plan", repo, **fewer))["summary"]
    assert summary.endswith("went with it: Never call a weather service")


async def test_a_new_plan_archives_the_old_one_whole_and_keeps_the_rest(app, repo):
    before = await fill(app, repo)
    archive = (await app.call("initialize_master_plan", repo, **KNOTS))["archivePath"]
    assert await constraints_in(app, repo) == ["Ship in May", "No video"]
    assert await decisions_in(app, repo) == ["Metres"]
    (listed,) = (await app.call("list_archives", repo))["archives"]
    assert (listed["path"], listed["projectName"]) == (archive, "Tides")
    assert listed["completionPercentage"] == 25

    restored = await app.call("restore_archive", repo, archiveId=archive)
    after = await read(app, repo, records.dump)
    assert after.model_dump(exclude={"archives"}) == before.model_dump(exclude={"archives"})

    await app.call("restore_archive", repo, archiveId=restored["archivePath"])
    assert (await plan_in(app, repo)).name == "Knots"


async def test_a_reset_keeps_rules_and_notes_and_can_be_undone(app, repo):
    before = await fill(app, repo)
    reset = await app.call("reset_session", repo, reason="Wrong project")
    left = await read(app, repo, records.dump)
    assert reset["filesCleared"] == ["plan", "constraints", "decisions"]
    assert (left.plan, left.constraints, left.decisions) == (None, [], [])
    assert (left.rules, left.notes, left.handoffs) == (before.rules, before.notes, before.handoffs)
    assert (left.archives[0].reason, left.archives[0].total_decisions) == ("Wrong project", 1)

    await decide(app, repo, "Clock?", "UTC")
    for _ in range(2):
        await app.call("restore_archive", repo, archiveId=reset["archivePath"])
    assert await plan_in(app, repo) == before.plan
    assert sorted(await constraints_in(app, repo)) == sorted(["Ship in May", *OF_TIDES])
    assert sorted(await decisions_in(app, repo)) == ["Metres", "UTC"]


async def test_no_archive_is_made_when_declined_or_when_there_is_nothing(app, repo):
    assert not (await app.call("reset_session", repo))["archived"]
    await fill(app, repo)
    assert not (await app.call("reset_session", repo, archive=False))["archived"]
    assert await plan_in(app, repo) is None
    assert (await app.call("list_archives", repo))["count"] == 0


async def test_an_archive_is_not_found_from_another_project(app, repo, make_repo):
    await fill(app, repo)
    archive = (await app.call("reset_session", repo))["archivePath"]
    error = await refusal(app.call("restore_archive", make_repo("other"), archiveId=archive))
    assert error.code == "not_found"


async def test_a_worktree_keeps_its_own_plan_under_the_projects_constraints(app, repo):
    await fill(app, repo)
    worktree = add_worktree(repo)
    assert (await plan_in(app, worktree)).name == "Tides"

    await make_plan(app, worktree, KNOTS)
    assert [(await plan_in(app, at)).name for at in (repo, worktree)] == ["Tides", "Knots"]
    assert await constraints_in(app, repo) == ["Ship in May", *OF_TIDES]
    assert await constraints_in(app, worktree) == ["Ship in May", *OF_TIDES, "No video"]

    await make_plan(app, worktree, KNOTS | {"name": "Hitches"})
    assert [(await plan_in(app, at)).name for at in (repo, worktree)] == ["Tides", "Hitches"]

    await app.call("reset_session", worktree)
    assert [(await plan_in(app, at)).name for at in (repo, worktree)] == ["Tides", "Tides"]
    assert await decisions_in(app, repo) == ["Metres"]


async def test_what_a_worktree_records_first_outlives_it(app, repo):
    worktree = add_worktree(repo)
    await make_plan(app, worktree)
    await decide(app, worktree, "Units?", "Metres")
    git(repo, "worktree", "remove", "--force", worktree)
    assert (await plan_in(app, repo)).name == "Tides"
    assert await decisions_in(app, repo) == ["Metres"]


async def test_one_plan_is_never_live_in_two_checkouts(app, repo):
    await make_plan(app, repo)
    archive = (await app.call("initialize_master_plan", repo, **KNOTS))["archivePath"]
    await app.call("restore_archive", add_worktree(repo), archiveId=archive)
    assert (await refusal(app.call("restore_archive", repo, archiveId=archive))).code == "conflict"
    assert (await plan_in(app, repo)).name == "Knots"


async def test_an_erased_decision_comes_back_by_neither_archive_nor_import(app, repo):
    before = await fill(app, repo)
    archive = (await app.call("reset_session", repo))["archivePath"]
    assert await write(app, repo, lambda s: lifecycle.erase_decision(s, before.decisions[0].id))

    await app.call("restore_archive", repo, archiveId=archive)
    await write(app, repo, lambda scope: records.load(scope, before))
    assert "Metres" not in (await read(app, repo, records.dump)).model_dump_json()


async def test_records_move_to_another_project_whole_and_once(app, repo, make_repo):
    await make_plan(app, repo, KNOTS)
    await fill(app, repo)
    await app.call("amend_plan", repo, vision="Tides and currents.", reason="Asked for")
    await make_plan(app, add_worktree(repo), KNOTS)
    sent = (await read(app, repo, records.dump)).model_dump_json()
    other = make_repo("other")

    def load(scope):
        return records.load(scope, records.Records.model_validate_json(sent))

    assert all((await write(app, other, load)).values())
    assert (await read(app, other, records.dump)).model_dump_json() == sent
    assert not any((await write(app, other, load)).values())
    assert not any((await write(app, repo, load)).values())


async def test_a_plan_that_arrives_where_there_is_one_becomes_an_archive(app, repo, make_repo):
    sent, other = await fill(app, repo), make_repo("other")
    await make_plan(app, other, KNOTS)
    await write(app, other, lambda scope: records.load(scope, sent))
    assert await constraints_in(app, other) == ["No video", "Ship in May"]

    (archive,) = (await app.call("list_archives", other))["archives"]
    await app.call("restore_archive", other, archiveId=archive["path"])
    assert await plan_in(app, other) == sent.plan


async def test_a_removed_worktree_does_not_hold_on_to_a_plan(app, repo):
    await make_plan(app, repo)
    archive = (await app.call("initialize_master_plan", repo, **KNOTS))["archivePath"]
    first, second = add_worktree(repo), add_worktree(repo, "second")
    await app.call("restore_archive", first, archiveId=archive)
    await make_plan(app, second, KNOTS)
    held = await refusal(app.call("restore_archive", repo, archiveId=archive))
    assert str(first) in held.message
    assert "still exists" in (await refusal(app.call("clear_worktree", folder=str(second)))).message

    for worktree in (first, second):
        git(repo, "worktree", "remove", "--force", worktree)
    await app.call("restore_archive", repo, archiveId=archive)
    assert (await plan_in(app, repo)).name == "Tides"
    assert "now the archive" in (await app.cli("projects", "clear-worktree", str(second))).stdout
    kept = (await app.call("list_archives", repo))["archives"]
    assert [a["checkout"] for a in kept] == [str(each) for each in (second, repo, first, repo)]
