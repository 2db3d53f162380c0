from collections import Counter

import pytest

from forestay.core.kinds import Index
from forestay.features.declarations import stored_kinds
from forestay.features.search import index

# Every other table belongs to a stored kind, so that export, import and `forget` reach it.
WITHOUT_USERS_TEXT = {
    "alerts": "Forestay's own sentences",
    "capture_health": "Forestay's own sentences",
    "checkouts": "folders",
    "context_files": "ids",
    "erased_sources": "ids",
    "hook_deliveries": "ids",
    "job_runs": "times",
    "journal": "the names of operations and clients",
    "losses": "Forestay's own sentences",
    "pending_scrubs": "ids",
    "projects": "folders",
    "purged_cuts": "ids",
    "tombstones": "ids",
    "transcript_positions": "files and offsets",
}
# The index follows the kinds' own tables.
DERIVED = ("search_", "sqlite_")


def unowned_tables(tx):
    names = {name for (name,) in tx.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")}
    owned = {table for kind in stored_kinds() for table in kind.tables}
    assert owned | WITHOUT_USERS_TEXT.keys() <= names
    return {
        name for name in names - owned - WITHOUT_USERS_TEXT.keys() if not name.startswith(DERIVED)
    }


async def test_every_table_with_users_text_belongs_to_a_kind(app):
    database = app.runtime.database
    assert await database.read(unowned_tables) == set()

    await database.write(lambda tx: tx.execute("CREATE TABLE bookmarks (title TEXT)").rowcount)
    assert await database.read(unowned_tables) == {"bookmarks"}


def test_no_two_kinds_share_a_table_or_an_index_number():
    tables = Counter(table for kind in stored_kinds() for table in kind.tables)
    numbers = [kind.search.number for kind in stored_kinds() if isinstance(kind.search, Index)]
    assert max(tables.values()) == 1
    assert len(set(numbers)) == len(numbers)
    assert set(numbers) <= set(range(64))


@pytest.mark.parametrize("number", [40, 63])
async def test_a_new_kinds_rows_are_found_old_and_new(app, repo, monkeypatch, number):
    async def run(sql):
        await app.runtime.database.write(lambda tx: tx.execute(sql).rowcount)

    async def found(query):
        hits = (await app.call("context_search", repo, query=query))["hits"]
        return {(hit["kind"], hit["id"]) for hit in hits}

    await app.call("context_add", repo, content="Start the project")
    await run("CREATE TABLE marks (seq INTEGER PRIMARY KEY, project_id, id, title, created_at)")
    await run("INSERT INTO marks VALUES (1, 1, 'b-1', 'an old heron', 5)")
    monkeypatch.setitem(index._INDEXES, number, ("mark", Index(number, "marks", "title")))
    await app.restart()
    await run("INSERT INTO marks VALUES (2, 1, 'b-2', 'a new heron', 6)")
    assert await found("heron") == {("mark", "b-1"), ("mark", "b-2")}

    await run("UPDATE marks SET title = 'a walrus' WHERE seq = 1")
    await run("DELETE FROM marks WHERE seq = 2")
    assert (await found("heron"), await found("walrus")) == (set(), {("mark", "b-1")})
