import os
import sqlite3
from contextlib import closing

import pytest

from forestay.base.errors import ForestayError
from forestay.base.settings import DAY, HOUR
from forestay.core.backups import automatic_backups
from forestay.core.runtime import Call
from forestay.features.erasure import store
from forestay.features.erasure.items import erase_item
from forestay.features.erasure.scrub import back_up
from tests.harness.editor_side import rule
from tests.harness.editors import Editor, files_holding
from tests.harness.waiting import eventually

# The index shares prefixes between words and stems their ends, so look for the middle.
SECRET, TRACE = "zqxwalrusvk", "qxwalrusv"


def files_holding_secret(*folders):
    return sorted(files_holding(TRACE, *folders))


async def add(app, repo, content, **arguments):
    return (await app.call("context_add", repo, content=content, **arguments))["message_id"]


async def cut_secret(app, repo):
    await add(app, repo, "Some work that stays", role="user")
    await add(app, repo, f"[dead] Tried {SECRET} " + "and it went nowhere " * 400)
    assert (await app.call("context_search", repo, query=SECRET))["hits"][0]["cut"]
    (cut,) = (await app.call("list_cuts", repo))["cuts"]
    return cut["cut_id"]


async def next_backup(app):
    before = automatic_backups(app.home)
    app.clock.advance(DAY + 1)
    await eventually(lambda: set(automatic_backups(app.home)) - set(before))


async def store_secret(app, repo, kind):
    text = f"Remember {SECRET} here"
    if kind == "message":
        return await add(app, repo, text, role="user")
    if kind == "note":
        return (await app.call("append_scratchpad", repo, tag="t", content=text))["entryId"]
    if kind == "decision":
        decision = {"question": "q", "decision": text, "rationale": "r", "impact": "high"}
        return (await app.call("log_decision", repo, **decision))["decisionId"]
    if kind == "checkpoint":
        await add(app, repo, "Some work")
        return (await app.call("context_checkpoint", repo, name="c", summary=text))["checkpoint_id"]
    await app.call("create_handoff", repo, summary=text, brokenFeatures=[], nextSteps=[])
    return (await app.call("context_search", repo, query=SECRET))["hits"][0]["id"]


@pytest.mark.parametrize("kind", ["message", "note", "decision", "checkpoint", "handoff"])
async def test_a_forgotten_item_is_in_no_file_of_ours(app, repo, kind):
    item = await store_secret(app, repo, kind)
    for number in range(60):
        await add(app, repo, f"Filler {number} that moves rows between pages. " * 8)
    await app.call("context_checkpoint", repo, name="later")
    assert (await app.call("context_search", repo, query=SECRET))["hits"]
    await next_backup(app)
    assert automatic_backups(app.home)[-1].name in files_holding_secret(app.home.state)

    assert (await app.call("forget", repo, id=item))["kind"] == kind

    assert files_holding_secret(app.home.state, repo) == []
    assert SECRET not in str(await app.call("get_current_focus", repo))
    assert (await app.call("context_search", repo, query=SECRET))["hits"] == []
    assert (await app.call("context_search", repo, query="filler"))["hits"]
    with closing(sqlite3.connect(automatic_backups(app.home)[-1])) as backup:
        assert backup.execute("SELECT count(*) FROM messages").fetchone()[0] >= 60


async def test_forget_stays_within_its_project(app, repo, make_repo):
    item = await store_secret(app, repo, "note")
    with pytest.raises(ForestayError, match=r"has no message, .*checkpoint"):
        await app.call("forget", make_repo("other"), id=item)
    assert (await app.cli("forget", item, cwd=repo)).stdout == f"Erased the note {item}.\n"


async def test_a_backup_that_cannot_be_edited_is_replaced(app, repo):
    item = await store_secret(app, repo, "note")
    await next_backup(app)
    with closing(sqlite3.connect(automatic_backups(app.home)[-1])) as backup:
        backup.execute("PRAGMA user_version = 2")

    await app.call("forget", repo, id=item)

    assert files_holding_secret(app.home.state) == []
    assert automatic_backups(app.home)


async def test_a_backup_that_cannot_be_replaced_yet_is_replaced_later(app, repo):
    item = await store_secret(app, repo, "note")
    await next_backup(app)
    (backup,) = automatic_backups(app.home)
    backup.write_text(SECRET * 100)
    (obstacle := backup.with_name(f".{backup.name}.draft")).mkdir()

    with pytest.raises(ForestayError, match=r"It is erased, but .* Cannot change the backup"):
        await app.call("forget", repo, id=item)

    obstacle.rmdir()
    await eventually(lambda: not files_holding_secret(app.home.state))


async def test_a_scrub_that_a_crash_cut_short_is_finished_at_the_next_start(app, repo):
    item = await store_secret(app, repo, "note")
    await next_backup(app)

    def erase_only(scope):
        erase_item(scope, item)
        store.queue_scrub(scope.tx, scope.project_id, item)

    await Call(app.runtime, "forget", str(repo)).write(erase_only)
    await app.restart()

    async def settled():
        return not await app.runtime.database.read(store.pending_scrubs)

    await eventually(settled)
    assert files_holding_secret(app.home.state) == []


async def purged(app, repo):
    """True once the purge, and the scrub after it, are done."""
    gone = not (await app.call("context_search", repo, query=SECRET))["hits"]
    return gone and not await app.runtime.database.read(store.pending_scrubs)


async def test_a_cut_is_purged_after_thirty_days_of_sleep_and_not_before(app, repo):
    cut = await cut_secret(app, repo)
    app.clock.advance(29 * DAY)
    assert (await app.call("purge"))["purged"] == 0

    app.clock.advance(2 * DAY)

    await eventually(lambda: purged(app, repo))
    assert [
        name for name in files_holding_secret(app.home.state, repo) if "daily" not in name
    ] == []
    with pytest.raises(ForestayError, match="purged"):
        await app.call("context_restore", repo, cut_id=cut)


@pytest.mark.parametrize("put_right", [True, False])
async def test_a_leap_of_the_clock_expires_nothing_until_it_has_stood_a_week(app, repo, put_right):
    await cut_secret(app, repo)
    await Editor(app, "claude", repo).ran("make", "A captured zeppelin")

    async def found():
        replies = [await app.call("context_search", repo, query=q) for q in (SECRET, "zeppelin")]
        return [bool(reply["hits"]) for reply in replies]

    await app.stop()
    app.clock.advance(3650 * DAY)
    await app.start()
    await app.call("purge")
    app.clock.advance(6 * DAY)
    assert "nothing expires before" in (await app.call("purge"))["warnings"][0]
    assert await found() == [True, True]

    app.clock.advance(-3650 * DAY if put_right else DAY)

    assert (await app.call("purge"))["warnings"] == []
    assert await found() == [put_right, put_right]


async def test_the_purge_also_runs_at_start(app, repo):
    await cut_secret(app, repo)
    await app.stop()
    app.clock.advance(2 * HOUR)
    await app.start(retention=HOUR)
    assert await eventually(lambda: purged(app, repo))


async def test_cuts_can_be_purged_early(app, repo):
    await cut_secret(app, repo)
    assert (await app.cli("purge", "--older-than", "0s", cwd=repo)).stdout == "Purged 1 cut.\n"
    assert files_holding_secret(app.home.state, repo) == []


async def test_a_few_daily_backups_are_kept(app, repo):
    await add(app, repo, "Something to lose")
    for _ in range(5):
        await next_backup(app)
    assert await eventually(lambda: len(automatic_backups(app.home)) == 3)


async def test_backups_clear_away_their_own_drafts_and_nothing_else(app, repo):
    item = await store_secret(app, repo, "note")
    (app.home.backups / ".stfolder").mkdir(parents=True)
    await next_backup(app)
    (app.home.backups / ".20260101T000000Z-daily.db.draft").write_text(SECRET)

    await app.call("forget", repo, id=item)

    assert [path.name for path in app.home.backups.glob(".*")] == [".stfolder"]


async def test_damage_that_the_daily_backup_finds_stops_writes(app, repo):
    await app.call("add_rule", repo, **rule("Use tabs"))
    await next_backup(app)
    backups = automatic_backups(app.home)

    def spoil(connection):
        """In a table that nothing else is about to read."""
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        query = "SELECT rootpage FROM sqlite_schema WHERE name = 'purged_cuts'"
        with open(app.home.database, "r+b") as file:
            file.seek((connection.execute(query).fetchone()[0] - 1) * 4096)
            file.write(b"\xff" * 4096)

    await app.runtime.database.between_transactions(spoil)
    app.clock.advance(DAY + 1)

    assert "is damaged" in await eventually(lambda: app.runtime.database.fault)
    with pytest.raises(ForestayError, match="is damaged"):
        await app.call("add_rule", repo, **rule("Lost with the restore"))
    assert automatic_backups(app.home) == backups


async def test_a_backup_made_by_hand_can_be_served(app, repo, tmp_path):
    await store_secret(app, repo, "note")
    await app.cli("backup", file := tmp_path / "copy.db")
    await app.call("remove_project", folder=str(repo))
    await app.stop()

    app.home.database.write_bytes(file.read_bytes())
    await app.start()

    assert (await app.call("context_search", repo, query=SECRET))["hits"]


async def test_a_backup_never_replaces_the_database_or_goes_nowhere(app, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    refused = {
        app.home.database: "outside",
        tmp_path / "no/dir/x": "No such file",
        tmp_path / "pipe": "not a regular file",
    }
    for target, cause in refused.items():
        with pytest.raises(ForestayError, match=cause):
            await app.call("backup", path=str(target))


async def test_a_secret_that_an_earlier_version_stored_is_found_and_removed(app, repo, home):
    secret = "Zq8" + "r4Lm0x7Tn2Vb"
    await app.call("context_add", repo, content="the config has client-key-data: KEY")
    await app.call("create_handoff", repo, summary="a", brokenFeatures=[], nextSteps=["_auth=KEY"])

    def as_stored_before(tx):
        tx.execute("UPDATE messages SET content = replace(content, 'KEY', ?)", (secret,))
        tx.execute("UPDATE handoffs SET next_steps = replace(next_steps, 'KEY', ?)", (secret,))

    await app.runtime.database.write(as_stored_before)
    await back_up(app.runtime)
    assert "2 stored texts" in (await app.cli("doctor", check=False)).stdout
    await app.cli("redact")

    assert files_holding(secret, home.state) == []
    assert (await app.call("read_handoff", repo))["handoff"]["nextSteps"] == ["_auth=[redacted]"]
    assert (await app.call("find_stored_secrets"))["found"] == 0
