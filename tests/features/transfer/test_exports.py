import json
import random
import stat
from pathlib import Path

import pytest

from forestay.base.errors import ForestayError
from tests.agents.transcripts import samples
from tests.agents.transcripts.samples import SAVED, mutated
from tests.features.capture.test_ingest import Project

# Written by the first version. It is never regenerated: a later format adds a file beside it.
FIRST_VERSION = Path(__file__).with_name("fixtures") / "export-1.json"
SECOND_VERSION = FIRST_VERSION.with_name("export-2.json")
EVERYTHING = {"plans": 1, "constraints": 1, "archives": 1, "rules": 1, "decisions": 2}
EVERYTHING |= {"amendments": 1, "notes": 1, "handoffs": 1}


@pytest.fixture
def export(app, tmp_path):
    async def write(project):
        await app.call("export_project", project, path=str(tmp_path / "export.json"))
        return tmp_path / "export.json"

    return write


def substance(path):
    document = json.loads(path.read_text("utf-8"))
    return document["records"], document["history"]


async def fill(app, repo, folder):
    async def call(tool, **arguments):
        return await app.call(tool, repo, **arguments)

    milestones = [{"description": "Round per line", "acceptanceCriteria": ["Matches the ledger"]}]
    plan = {
        "vision": "Invoices that add up",
        "successCriteria": ["No cent is lost"],
        "constraints": [{"type": "technical", "description": "No floats", "rationale": "Drift"}],
        "phases": [
            {"name": "Tax", "objective": "VAT", "deliverables": [], "milestones": milestones}
        ],
    }
    await call("initialize_master_plan", name="First try", **plan)
    await call("initialize_master_plan", name="Invoices", **plan)
    await call("amend_plan", vision="Invoices that always add up", reason="Clearer")
    forbids = {"paths": ["ledger/**"]}
    await call(
        "add_rule",
        description="Leave the ledger",
        rationale="Audited",
        severity="error",
        forbids=forbids,
    )
    decision = {"question": "Unit?", "rationale": "Exact", "impact": "low"}
    old = await call("log_decision", decision="Euros", **decision)
    await call("log_decision", decision="Cents", supersedes=old["decisionId"], **decision)
    await call("append_scratchpad", tag="tax", content="发票 rates differ")
    await call("create_handoff", summary="Half done", brokenFeatures=[], nextSteps=["Totals"])
    await call("context_add", content="[keep] Rates come from the ledger")
    dead = await call("context_add", content="A wrong turn")
    await call("context_mark", message_id=dead["message_id"], status="dead")
    await call("context_checkpoint", name="Rounding")
    captured = Project(app, repo, folder)
    await captured.hooks_of_the_sample("claude")
    await captured.read(samples.claude())


async def test_a_project_arrives_whole_at_another_path(
    app, repo, make_repo, load, export, tmp_path
):
    await fill(app, repo, tmp_path)
    path, other = await export(repo), make_repo("elsewhere")
    sent = substance(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    first, second = await load(path, into=other), await load(path, into=other)
    assert (first["records"], first["messages"], len(first["sessions"])) == (EVERYTHING, 8, 2)
    assert (second["records"], second["messages"]) == ({}, 0)
    assert (await load(path))["records"] == {}
    assert (await load(tmp_path / "live.jsonl", into=other))["messages"] == 0
    assert substance(await export(other)) == sent


async def test_the_first_versions_export_opens_whole(app, repo, load):
    report = await load(FIRST_VERSION)
    assert (report["records"], report["messages"], report["errors"]) == (EVERYTHING, 8, [])
    (cut,) = (await app.call("list_cuts", repo))["cuts"]
    restored = await app.call("context_restore", repo, cut_id=cut["cut_id"])
    page = await app.call("context_get", repo, message_id=restored["message_id"])
    assert page["messages"][0]["content"] == "A wrong turn"
    assert (await app.call("context_search", repo, query="发票"))["hits"]


def without_later_fields(now, then):
    if isinstance(then, dict):
        return {key: without_later_fields(now[key], value) for key, value in then.items()}
    if isinstance(then, list | tuple):
        return type(then)(without_later_fields(*pair) for pair in zip(now, then, strict=True))
    return now


@pytest.mark.parametrize("released", [FIRST_VERSION, SECOND_VERSION])
async def test_a_released_export_loses_no_field_on_its_way_through(repo, load, export, released):
    await load(released)
    again, first = await export(repo), substance(released)
    assert json.loads(again.read_bytes())["version"] == 2
    assert without_later_fields(substance(again), first) == first


@pytest.mark.parametrize("way", SAVED)
async def test_however_an_export_was_saved_it_reads_the_same(load, tmp_path, way):
    path = tmp_path / "saved"
    path.write_bytes(SAVED[way](FIRST_VERSION.read_text("utf-8")))
    report = await load(path)
    assert (report["records"], report["messages"]) == (EVERYTHING, 8)


async def test_what_was_forgotten_does_not_come_back(app, repo, load, export, tmp_path):
    transcript = samples.write(tmp_path / "live.jsonl", samples.claude())
    await load(FIRST_VERSION)
    for query in ("Round the tax per line", "rates differ"):
        hit = (await app.call("context_search", repo, query=query))["hits"][0]
        await app.call("forget", repo, id=hit["id"])
    report = await load(FIRST_VERSION, transcript)
    assert (report["records"], report["messages"], report["failed"]) == ({}, 0, 0)
    assert "发票" not in (await export(repo)).read_text("utf-8")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 3', "export format 3"),
        ('"version": 1', '"version": "1"', "`version` should be a whole number"),
        ('"severity":"error"', '"severity":"dire"', "`records.rules[0].severity`"),
        ("\n]\n}\n", "", "the file ends too early"),
    ],
)
async def test_an_export_that_cannot_be_read_adds_nothing(app, load, tmp_path, old, new, cause):
    path = tmp_path / "export.json"
    path.write_text(FIRST_VERSION.read_text("utf-8").replace(old, new), "utf-8")
    assert cause in (await load(path))["errors"][0]
    assert (await app.call("list_projects"))["projects"] == []


async def test_fuzzed_exports_import_or_name_their_fault(app, load, tmp_path):
    rng, document, failed = random.Random(1), json.loads(FIRST_VERSION.read_bytes()), 0
    for number in range(60):
        (project := tmp_path / str(number)).mkdir()
        path = project / "export.json"
        path.write_text(json.dumps(mutated(document, rng, rate=0.004)))
        report = await load(path, into=project)
        failed += report["failed"]
        assert all(error.startswith(str(path)) for error in report["errors"])
        assert await app.call("get_current_focus", project)
    assert 0 < failed < 60


async def test_an_export_names_what_stops_it(app, repo, home, load, tmp_path):
    with pytest.raises(ForestayError, match="Nothing is recorded"):
        await app.call("export_project", repo, path=str(tmp_path / "a.json"))
    await load(FIRST_VERSION)
    causes = {
        tmp_path: "not a regular file",
        tmp_path / "absent/a.json": "cannot be written: No such file",
        home.database: "among Forestay's own files",
    }
    for path, cause in causes.items():
        with pytest.raises(ForestayError, match=cause):
            await app.call("export_project", repo, path=str(path))


async def test_the_commands_move_a_project(app, repo, make_repo, load):
    await load(FIRST_VERSION)
    await app.cli("export", "../shop.json", cwd=repo)
    done = await app.cli("import", "../shop.json", "--json", cwd=make_repo("elsewhere"))
    assert json.loads(done.stdout)["messages"] == 8
