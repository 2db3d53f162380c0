from datetime import datetime

import pytest

from forestay.base.errors import ForestayError
from forestay.base.limits import RESULT_CHARS
from forestay.base.text import compact_json
from forestay.features.plan.review import parse_period
from tests.features.plan.samples import (
    TIDES,
    add_rule,
    constraint,
    decide,
    decisions_in,
    make_plan,
    phase,
    refusal,
)

DAY = 86_400
NOON = datetime(2026, 1, 15, 12).timestamp()
FOREVER = float("inf")


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("all", 0, FOREVER),
        ("24h", NOON - DAY, FOREVER),
        ("Last 3 days", NOON - 3 * DAY, FOREVER),
        ("last-week", NOON - 7 * DAY, FOREVER),
        ("month", NOON - 30 * DAY, FOREVER),
        ("yesterday", NOON - 1.5 * DAY, NOON - 0.5 * DAY),
        ("since yesterday", NOON - 1.5 * DAY, FOREVER),
        ("since last quarter", NOON - 91 * DAY, FOREVER),
        ("since 2026-01-14", NOON - 1.5 * DAY, FOREVER),
        ("2026-01-13..2026-01-14", NOON - 2.5 * DAY, NOON - 0.5 * DAY),
        ("1970-01-02T00:00:00Z", DAY, FOREVER),
    ],
)
def test_periods(text, start, end):
    assert parse_period(text, NOON) == (start, end)


@pytest.mark.parametrize("text", ["soon", "7", "-3d", "2026-13-01", "2026-02-01..2026-01-01"])
def test_what_is_no_period_is_refused(text):
    with pytest.raises(ForestayError, match="7d"):
        parse_period(text, NOON)


async def test_both_filters_apply_together(app, repo):
    await decide(app, repo, "Units?", "Metres", "high")
    app.clock.advance(3 * DAY)
    await decide(app, repo, "Clock?", "UTC", "high")
    await decide(app, repo, "Colour?", "Blue")
    assert await decisions_in(app, repo, timeRange="1d") == ["UTC", "Blue"]
    assert await decisions_in(app, repo, impactLevel="high") == ["Metres", "UTC"]
    assert await decisions_in(app, repo, timeRange="1d", impactLevel="high") == ["UTC"]


async def test_superseding_links_both_ways_and_only_once(app, repo):
    old = (await decide(app, repo, "Port?", "22"))["decisionId"]
    new = (await decide(app, repo, "Port?", "2222", supersedes=old))["decisionId"]
    assert new in (await refusal(decide(app, repo, "Port?", "8022", supersedes=old))).message
    assert (await refusal(decide(app, repo, "Port?", "1", supersedes="d-x"))).code == "not_found"

    first, second = (await app.call("review_decisions", repo))["decisions"]
    assert (first["supersededBy"], second["supersedes"]) == (new, old)


async def test_review_finds_repeats_reversals_and_conflicts_and_nothing_else(app, repo):
    await decide(app, repo, "How are heights shown?", "In metres")
    await decide(app, repo, "Which time zone do tables use?", "Local time")
    assert (await app.call("review_decisions", repo))["patterns"] == []

    await decide(app, repo, "How are heights shown?", "Feet and inches")
    web = await decide(app, repo, "What is the front end?", "Build a web UI")
    await app.call("add_constraint", repo, **constraint("No web UI in v1"))
    found = await app.call("review_decisions", repo)

    conflict, repeat, reversal = found["patterns"]
    assert web["decisionId"] in conflict
    assert repeat == 'Decided 2 times: "How are heights shown?"'
    assert "In metres" in reversal and "Feet and inches" in reversal
    (misalignment,) = found["misalignments"]
    assert "No web UI in v1" in misalignment


async def test_a_conflicting_decision_is_logged_with_its_conflict(app, repo):
    await make_plan(app, repo)
    clean = await decide(app, repo, "Units?", "Print heights in metres")
    clash = await decide(app, repo, "Front end?", "Build a web UI")
    assert (clean["alignmentValidated"], clean["conflicts"]) == (True, [])
    assert not clash["alignmentValidated"]
    assert "No web UI in v1" in clash["conflicts"][0]
    logged = (await app.call("review_decisions", repo))["decisions"]
    assert [decision["alignmentCheck"] for decision in logged] == [True, False]


async def test_checks_cite_the_constraint(app, repo):
    await make_plan(app, repo)
    feature = {"featureDescription": "Web UI with user accounts", "justification": "Looks nice"}
    scope = await app.call("validate_scope", repo, **feature)
    assert (scope["inScope"], scope["verdict"]) == (False, "conflict")
    assert scope["impactedConstraints"][0]["description"] == "No web UI in v1"

    planned = await app.call("check_alignment", repo, currentTask="Parse the harmonic constants")
    assert (planned["verdict"], planned["warnings"]) == ("aligned", [])
    approach = {"currentTask": "Print a weekly table", "proposedApproach": "Add a web UI for it"}
    clash = await app.call("check_alignment", repo, **approach)
    assert not clash["isAligned"]
    assert clash["relevantConstraints"][0]["description"] == "No web UI in v1"


async def test_a_constraint_names_the_work_that_it_touches(app, repo):
    await make_plan(app, repo)
    added = await app.call("add_constraint", repo, **constraint("Heights are whole centimetres"))
    assert added["impactedAreas"] == ["Predict water heights"]


async def test_results_stay_within_the_limit_when_every_text_is_at_its_own(app, repo):
    long = 'No "web" UI.\n' * 5_000
    plan = TIDES | {"name": long, "vision": long, "constraints": [constraint(long)] * 12}
    made = await app.call(
        "initialize_master_plan", repo, **plan | {"phases": [phase("Work", long, long)]}
    )
    await add_rule(app, repo, long, forbids={"terms": [f"{n}{'x' * 400}" for n in range(100)]})
    results = [
        made,
        await app.call(
            "update_progress", repo, milestoneId=made["milestones"][0]["id"], status="completed"
        ),
        await app.call("amend_plan", repo, vision=long, reason=long),
        await decide(app, repo, long, "Build a web UI. " * 4_000),
        await app.call("validate_scope", repo, featureDescription="A web UI", justification=""),
        await app.call("check_alignment", repo, currentTask="Build a web UI"),
        await app.call("review_decisions", repo),
        await app.call("read_rules", repo),
        await app.call("reset_session", repo, reason=long),
        await app.call("list_archives", repo),
    ]
    assert max(len(compact_json(result)) for result in results) <= RESULT_CHARS


async def test_a_filter_holds_on_every_page(app, repo):
    answers = [f"{n} " + "and so on " * 400 for n in range(16)]
    for n, answer in enumerate(answers):
        await decide(app, repo, "What?", answer, "high" if n % 2 else "low")
    newer = await app.call("review_decisions", repo, impactLevel="high")
    older = await decisions_in(app, repo, impactLevel="high", cursor=newer["next_cursor"])
    assert older + [decision["decision"] for decision in newer["decisions"]] == answers[1::2]
