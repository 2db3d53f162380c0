"""Search by meaning, with the real model. It is downloaded once, into pytest's cache."""

import asyncio
import json
import shutil
import threading

import pytest

from forestay.base import embedding_model
from forestay.base.errors import ForestayError
from forestay.base.home import Home
from forestay.base.settings import Settings
from forestay.features.search import meaning
from tests.harness.daemons import run_cli
from tests.harness.waiting import DEADLINE, eventually

MODEL = Settings().semantic_model
CAR = "The automobile would not start because its battery was flat."
OTHERS = ("Invoices are rounded to whole cents.", "The soup needs more salt and a bay leaf.")
QUESTION = "car trouble"


@pytest.fixture
def model(request):
    if not embedding_model.has_extra():
        pytest.skip("search by meaning needs the extra `semantic`")
    from forestay.cli.semantic import download

    cache = request.config.cache.mkdir("models")
    folder = embedding_model.folder_of(Home(cache, cache), MODEL)
    if not embedding_model.files_in(folder):
        try:
            download(Home(cache, cache), MODEL)
        except ForestayError as error:
            pytest.skip(error.message)
    return folder


@pytest.fixture
async def car(app, repo, model):
    """The id of a message that shares no word with the question. It predates the model."""
    added = [await app.call("context_add", repo, content=text) for text in (CAR, *OTHERS)]
    assert await found(app, repo) == []
    await app.restart(semantic_search=True, semantic_model=str(model))
    await indexed(app)
    return added[0]["message_id"]


async def indexed(app):
    async def is_done():
        status = await app.call("semantic_status")
        return (status["state"], status["unindexed"]) == ("ready", 0)

    await eventually(is_done)


async def found(app, repo, query=QUESTION, **arguments):
    return [
        h["id"] for h in (await app.call("context_search", repo, query=query, **arguments))["hits"]
    ]


async def count_vectors(app):
    query = "SELECT count(*) FROM search_vectors"
    return await app.runtime.database.read(lambda tx: tx.execute(query).fetchone()[0])


async def test_meaning_finds_what_words_miss_and_keeps_to_the_filters(app, repo, make_repo, car):
    assert await found(app, repo) == [car]
    assert await found(app, repo, **{"from": "agent"}, since="1d") == [car]
    assert await found(app, repo, **{"from": "user"}) == []
    other = make_repo("other")
    await app.call("context_add", other, content="Nothing of note")
    assert (await found(app, other), await found(app, other, all_projects=True)) == ([], [car])


async def test_new_text_is_embedded_unasked_and_quoted_where_it_fits(app, repo, car):
    text = f"{OTHERS[0]}\n" * 40 + "Our puppy chewed the sofa and barked at the postman. " * 12
    await app.call("context_add", repo, content=text)

    async def has_more_vectors():
        return await count_vectors(app) > 3

    await eventually(has_more_vectors)
    hits = (await app.call("context_search", repo, query="dog ruins furniture"))["hits"]
    assert "puppy chewed" in hits[0]["excerpt"]


@pytest.mark.parametrize("way", ["forget", "purge"])
async def test_erasure_reaches_the_vectors(app, repo, car, way):
    if way == "forget":
        await app.call("forget", repo, id=car)
    else:
        await app.call("context_mark", repo, message_id=car, status="dead")
        await app.call("context_prune", repo)
        await app.call("purge_early", repo, older_than_seconds=0)

    assert (await count_vectors(app), await found(app, repo)) == (2, [])


async def test_a_write_does_not_wait_for_the_model(app, repo, car, monkeypatch):
    began, may_end, embed = threading.Event(), threading.Event(), meaning._embed

    def slowly(*arguments):
        began.set()
        assert may_end.wait(DEADLINE)
        return embed(*arguments)

    monkeypatch.setattr(meaning, "_embed", slowly)
    doomed = await app.call("context_add", repo, content="A van broke down")
    assert await asyncio.to_thread(began.wait, DEADLINE)
    await app.call("forget", repo, id=doomed["message_id"])
    await app.call("context_add", repo, content="Tulips bloom in spring")  # It takes the same row.
    may_end.set()

    await indexed(app)
    assert await found(app, repo) == [car]


async def test_without_the_extra_search_works_by_words_and_says_why(app, repo, monkeypatch):
    monkeypatch.setattr(embedding_model, "_EXTRA_MODULES", ("not_installed",))
    await app.restart(semantic_search=True)
    await app.call("context_add", repo, content=CAR)

    done = await app.cli("search", "battery", cwd=repo)

    assert CAR in done.stdout
    assert "forestay[semantic]" in done.stderr


async def test_a_missing_or_damaged_model_is_named_and_can_be_mended(app, repo, model, tmp_path):
    await app.restart(semantic_search=True)
    await app.call("context_add", repo, content=CAR)

    async def note():
        result = await app.call("context_search", repo, query="battery")
        assert len(result["hits"]) == 1
        return result.get("note", "")

    assert "Run `forestay semantic`" in await note()
    await app.restart(semantic_search=True, semantic_model=str(folder := tmp_path / "model"))
    assert f"{folder} must hold" in await note()
    shutil.copytree(model, folder)
    embedding_model.files_in(folder).weights.write_text("Not a model")
    assert "does not load" in await note()
    shutil.copytree(model, folder, dirs_exist_ok=True)
    await indexed(app)
    assert len(await found(app, repo)) == 1


def test_the_first_search_downloads_the_model(stopped_daemon, repo, model):
    stopped_daemon.start(semantic_search="true")
    run_cli("call", "context_add", json.dumps({"content": CAR}), cwd=repo)

    done = run_cli("search", QUESTION, cwd=repo)

    assert f"Downloading {MODEL}" in done.stderr
    assert CAR in done.stdout
    assert "is ready" in run_cli("semantic").stdout
