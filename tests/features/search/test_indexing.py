import pytest

from forestay.core import schema
from forestay.core.database import open_database
from forestay.features.search import index


@pytest.fixture
async def database(home):
    """With no worker beside it that would index too."""
    home.create()
    schema.prepare_database(home, 0, 3)
    async with open_database(home) as database:
        yield database


async def queue(database, texts):
    query = "INSERT INTO search_entries (body) VALUES (?)"
    await database.write(lambda tx: tx.executemany(query, [(text,) for text in texts]).rowcount)


def count_indexed(tx):
    return tx.execute("SELECT count(extra) FROM search_entries").fetchone()[0]


async def test_indexing_that_runs_out_of_time_leaves_no_batch_ahead_of_the_next_write(database):
    await queue(database, ["word"] * 1000)

    assert not await index.catch_up(database, seconds=0)

    assert 0 < await database.read(count_indexed) == await database.write(count_indexed) < 1000
    assert await index.catch_up(database)
    assert await database.read(count_indexed) == 1000


async def test_an_erased_entry_leaves_no_word_whatever_it_held(database):
    def words(tx):
        tx.execute(
            "CREATE VIRTUAL TABLE IF NOT EXISTS temp.words"
            " USING fts5vocab (main, search_index, row)"
        )
        return {row["term"] for row in tx.execute("SELECT term FROM words")}

    texts = ["oneWalrus\0twoHeron", 'a\\u0000 "redOtter"]', "𠀀𠀁返金 ﷺ Straße C++", "", "12"]
    await queue(database, texts)
    await index.catch_up(database)
    assert {"heron", "otter", "𠀀𠀁", "cplusplu"} <= await database.write(words)

    await database.write(lambda tx: tx.execute("DELETE FROM search_entries").rowcount)
    await index.drop_erased_words(database)

    assert await database.write(words) == set()
