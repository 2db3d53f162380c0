import asyncio
import json

import pytest

from forestay.core.vacuum import file_bytes, used_bytes
from forestay.features.erasure.retention import keep_under_cap
from tests.harness.editors import Editor
from tests.stress.traffic import output, write_transcript

CAP = 2 * 2**20


@pytest.fixture
def claude(app, repo):
    return Editor(app, "claude", repo)


async def trim(app):
    app.configure(message_cap=CAP)
    await keep_under_cap(app.runtime)


async def stored(app, repo, word):
    return [hit["id"] for hit in (await app.call("context_search", repo, query=word))["hits"]]


async def test_the_cap_holds_while_an_import_outruns_the_index(app, repo, tmp_path):
    app.configure(message_cap=CAP)
    path = write_transcript(tmp_path / "large.jsonl", repo, "large", 100, 60_000)
    importing = asyncio.create_task(app.cli("import", path, "--project", repo))
    largest = 0
    while not importing.done():
        largest = max(largest, await app.runtime.database.read(file_bytes))
        await asyncio.wait([importing], timeout=0.02)
    await importing

    assert largest < 3 * CAP  # Without trims it passes four times the cap.
    assert await stored(app, repo, '"target large-99"')


async def test_pins_do_not_crowd_out_the_newest_messages(app, repo, claude):
    for number in range(20):
        await claude.ran(f"make {number}", f"pinned{number}x\n{output(number, 60_000)}")
        (pin,) = await stored(app, repo, f"pinned{number}x")
        await app.call("context_mark", repo, message_id=pin, status="keep")
    await claude.prompt("The newest request")

    await trim(app)

    assert await app.runtime.database.read(used_bytes) > CAP
    assert await stored(app, repo, "newest")


async def test_a_database_that_stays_past_the_cap_is_not_rebuilt_at_each_write(app, repo, claude):
    def rebuilds(tx):
        return tx.execute("PRAGMA schema_version").fetchone()[0]  # VACUUM raises it.

    while await app.runtime.database.read(used_bytes) < CAP:
        await app.call("append_scratchpad", repo, tag="full", content=output(0, 60_000))
    for number in range(100):
        await claude.ran(f"make {number}", output(number, 3000))
    before = await app.runtime.database.read(rebuilds)

    for number in range(10):
        await claude.ran(f"test {number}", output(-number, 3000))
        await trim(app)

    assert await app.runtime.database.read(rebuilds) - before <= 3


async def test_an_import_of_old_history_gives_way_and_can_be_repeated(app, repo, tmp_path):
    app.configure(message_cap=2 * 2**20)
    await Editor(app, "claude", repo).prompt("Count the buoys")
    old = {"role": "assistant", "timestamp": "2020-01-01T00:00:00Z"}
    path = tmp_path / "old.json"
    path.write_text(json.dumps([old | {"content": f"{n} " + "tide " * 2000} for n in range(300)]))

    async def imported():
        return json.loads((await app.cli("import", path, "--project", repo, "--json")).stdout)

    lost = (await imported())["did_not_fit"]
    assert lost > 100
    assert (await app.call("context_search", repo, query="buoys"))["hits"]
    assert f"{lost} messages lost" in (await app.cli("status", cwd=repo)).stdout
    app.configure(message_cap=2**30)
    assert (await imported())["messages"] == lost
