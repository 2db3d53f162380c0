"""What `forget` and the purge do to injected briefs, receipts and guard hits."""

import pytest

from forestay.features.capture.quotations import WITHHELD, Quotations
from tests.features.plan.samples import add_rule
from tests.harness.editors import files_holding


async def injected(app):
    query = "SELECT text, receipt_id FROM injected_briefs ORDER BY id"
    return await app.runtime.database.read(lambda tx: list(map(tuple, tx.execute(query))))


async def id_of(app, repo, query, kind="message"):
    hits = (await app.call("context_search", repo, query=query))["hits"]
    return next(hit["id"] for hit in hits if hit["kind"] == kind)


async def hits(app, repo):
    return (await app.call("capture_status", repo))["hits"]


async def test_a_forgotten_request_leaves_the_brief_and_stays_counted(app, claude, repo):
    await add_rule(app, repo, "Keep amounts in whole cents")
    await claude.prompt("Ship the zqxwalrusvk parcel by sea")
    told = await claude.compact("Keep amounts in whole cents.")
    text, receipt_id = (await injected(app))[-1]
    assert (f"<forestay>\n{text}\n</forestay>", receipt_id) == (told, 1)

    await app.call("forget", repo, id=await id_of(app, repo, "zqxwalrusvk"))

    assert files_holding("qxwalrusv", app.home.state) == []
    assert "Keep amounts in whole cents" in (await injected(app))[-1][0]
    (receipt,) = (await app.call("capture_status", repo))["receipts"]
    assert [item["text"][:9] for item in receipt["dropped"]] == ["[withheld"]


async def test_a_purge_reaches_the_briefs_of_its_session(app, claude, repo):
    await claude.prompt("Look around")
    await claude.stop("I tried zqxwalrusvk first")
    assert "zqxwalrusvk" in await claude.compact()
    answer = await id_of(app, repo, "zqxwalrusvk")
    await app.call("context_mark", repo, message_id=answer, status="dead")
    await app.call("context_prune", repo, session_id=claude.session)

    await app.call("purge_early", repo, older_than_seconds=0)

    assert await injected(app) == []


@pytest.mark.parametrize(
    ("erased", "line"),
    [
        ("we meet at the old mill tonight", "- User: we meet at the o…"),
        ("swordfish", "- Note: swordfish"),
        ("the key is in vault_seven now", "Names: cart.py, vault_seven"),
        ("合言葉は山と川です", "- User: 合言葉は…"),
    ],
)
def test_a_line_that_quotes_in_any_way_is_withheld(erased, line):
    assert Quotations(erased).withhold(f"## At the start\n{line}") == f"## At the start\n{WITHHELD}"


@pytest.mark.parametrize("client", ["claude", "gemini"])
async def test_forgetting_a_call_takes_only_its_own_hits(app, editor, repo, client):
    agent = editor(client, repo)
    await add_rule(app, repo, "Leave migrations", severity="error", forbids={"paths": ["db/*"]})
    await add_rule(app, repo, "Count nothing", forbids={"commands": ["^wc"]})
    await agent.will_run("echo x > db/1.sql")
    await agent.will_run("wc -l db/1.sql", call_id="count")
    await agent.ran("wc -l db/1.sql", "3", call_id="count")
    assert [hit["outcome"] for hit in await hits(app, repo)] == ["warned", "denied"]

    await app.call("forget", repo, id=await id_of(app, repo, "wc"))

    (denial,) = await hits(app, repo)
    assert denial["id"] == await id_of(app, repo, "db/1.sql", "denial")
    assert (await app.call("forget", repo, id=denial["id"]))["kind"] == "guard hit"
    assert await hits(app, repo) == []
