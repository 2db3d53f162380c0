"""A database that a release wrote must open whole, for good. Never rewrite a fixture."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from forestay.core import schema
from tests.harness.daemons import App

FIXTURES = Path(__file__).with_name("fixtures")


def query(file, sql):
    with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as database:
        return database.execute(sql).fetchall()


@pytest.fixture
def version():
    return 9


@pytest.fixture
def stored(home, version):
    home.create()
    shutil.copy(FIXTURES / f"schema-{version}.db", home.database)
    schema.prepare_database(home, 0, 3)
    return home.database


@pytest.fixture
async def call(stored, home, clock, repo):
    [(written_at,)] = query(stored, "SELECT max(at) FROM journal")
    [(root,)] = query(stored, "SELECT root FROM projects")
    clock.advance(written_at - clock.now())
    app = App(home, clock)
    await app.start()
    await app.call("move_project", old=root, new=str(repo))
    yield lambda tool, **arguments: app.call(tool, repo, **arguments)
    await app.stop()


def test_the_current_schema_has_a_fixture():
    assert (FIXTURES / f"schema-{max(schema.migrations())}.db").exists()


@pytest.mark.parametrize("version", [9, 16])
def test_it_migrates_to_the_schema_of_a_new_database(stored, tmp_path):
    """This fails when a released migration is edited."""
    with closing(sqlite3.connect(new := tmp_path / "new.db")) as database:
        schema.migrate(database)
    # The daemon itself writes the search triggers of each stored kind.
    definitions = (
        "SELECT name, sql FROM sqlite_schema WHERE name NOT GLOB 'search_[0-9]*' ORDER BY 1"
    )
    assert query(stored, definitions) == query(new, definitions)


async def test_the_plan_and_its_records_are_whole(call):
    focus = await call("get_current_focus")
    done, begun = focus["currentPhase"]["milestones"]
    decisions = (await call("review_decisions"))["decisions"]

    assert focus["vision"] == "Tides prints a week of tides."
    assert (done["status"], begun["status"]) == ("completed", "in_progress")
    assert begun["blockers"] == ["No sample data"]
    assert [constraint["description"] for constraint in focus["constraints"]] == ["No web UI"]
    assert (await call("read_rules"))["rules"][0]["forbids"]["paths"] == ["samples/**"]
    assert {decision["decision"] for decision in decisions} == {"Feet", "Metres, 米"}
    assert [decision["decision"] for decision in focus["decisions"]] == ["Metres, 米"]
    assert (await call("read_handoff"))["handoff"]["brokenFeatures"] == ["Leap years"]
    assert (await call("read_scratchpad"))["entries"][0]["tag"] == "source"
    (archive,) = (await call("list_archives"))["archives"]
    await call("restore_archive", archiveId=archive["path"])
    assert (await call("get_current_focus"))["vision"] == "Draft prints a week of tides."


async def test_the_conversation_is_whole(call):
    cuts = (await call("list_cuts"))["cuts"]
    for cut in cuts:
        await call("context_restore", cut_id=cut["cut_id"])
    messages = (await call("context_get", session_id=cuts[0]["session_id"]))["messages"]
    captured = await call("capture_status")

    assert [message["content"] for message in messages[:4]] == [
        "Read the constants first",
        "[keep] Phases are in degrees",
        "[dead] A lookup table for every harbour\r\n  was too large, café " + "and slow " * 20,
        "Wrote the parser",
    ]
    assert "The parser works" in messages[4]["content"]
    assert len((await call("context_search", query="neap"))["hits"]) == 2
    assert [hit["target"] for hit in captured["hits"]] == ["samples/a.csv"]
    assert len(captured["receipts"][0]["dropped"]) == 3


async def test_its_records_are_still_found_and_erased(call):
    for query, kind in {"Metres": "decision", "source": "note", "Leap years": "handoff"}.items():
        hits = (await call("context_search", query=query))["hits"]
        hit = next(hit for hit in hits if hit["kind"] == kind)
        await call("forget", id=hit["id"])
        left = (await call("context_search", query=query))["hits"]
        assert hit["id"] not in {each["id"] for each in left}


@pytest.mark.parametrize("version", [16])
async def test_dependencies_waivers_resumes_and_window_notes_are_whole(call):
    first, second = (await call("get_current_focus"))["currentPhase"]["milestones"]
    (rule,) = (await call("read_rules"))["rules"]
    brief = (await call("get_brief", session_id="second"))["text"]
    window = await call("live_window", client="opencode", session_id="first", recall=True)

    assert second["dependsOn"] == [first["id"]]
    assert (rule["severity"], rule["within"]) == ("ask", ["src/**"])
    assert rule["requires"] == {"before": "^git commit", "passed": "^make test"}
    assert rule["waivedUntil"]
    assert "in metres, 米, and never in feet" in brief and "times of high water" in brief
    assert "make part0" in window["notes"]["c0"] and window["texts"] == {"": "An earlier brief"}
    assert (await call("context_search", query="feet"))["hits"]
