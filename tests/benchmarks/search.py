"""What a search costs among 100,000 messages. docs/search.md explains each row."""

import asyncio
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy

from forestay.base import embedding_model
from forestay.base.settings import Settings
from forestay.cli.semantic import download
from forestay.core.database import connect
from forestay.features.search import vectors
from forestay.features.search.embedder import Embedder, passages
from forestay.features.search.entries import EVERYTHING
from tests.benchmarks.daemon import cpu_ms, medians
from tests.benchmarks.reporting import Row, report
from tests.benchmarks.seeding import COMMONEST_WORD, RARE_WORD, WORDS, seed
from tests.benchmarks.servers import Server, settle

MESSAGES, REALLY_EMBEDDED = 100_000, 300
# Beside the commonest word, these are in about 90%, 20%, 2% and 0.2% of the messages.
QUESTION = f"why did the {COMMONEST_WORD} {' '.join(WORDS[n] for n in (2, 30, 300, 3000))}?"


def seed_vectors(home):
    """The model would need half an hour for all, so most vectors are real ones with noise."""
    model = Settings().semantic_model
    download(home, model)
    embedder = Embedder(embedding_model.files_in(embedding_model.folder_of(home, model)))
    chance = numpy.random.default_rng(0)
    with closing(connect(home.database)) as tx:
        tx.execute("BEGIN")
        vectors.use_model(tx, embedder.fingerprint)
        waiting = vectors.waiting(tx, *EVERYTHING, MESSAGES)
        real = [embedder.embed(each.text) for each in waiting[:REALLY_EMBEDDED]]
        for number, each in enumerate(waiting):
            vector = chance.normal(real[number % len(real)], 0.02)
            parts = [vectors.Passage(at, len(text), vector) for at, text in passages(each.text)]
            vectors.store(tx, [(each, parts)])
        tx.commit()


def search_for(query, meaning="off"):
    async def search(client):
        found = await client.call("context_search", query=query)
        assert '"excerpt"' in found and f'"meaning":"{meaning}"' in found, found

    return search


async def costs(server, meaning, queries):
    async with server.running():
        await settle(server.pid)
        return await medians({q: (cpu_ms, server, search_for(q, meaning), 5) for q in queries})


async def measure(folder):
    server = seed(Server.forestay(folder), MESSAGES)
    words = await costs(server, "off", (RARE_WORD, COMMONEST_WORD, QUESTION))
    seed_vectors(server.home)
    server.environ["FORESTAY_SEMANTIC_SEARCH"] = "true"
    meaning = await costs(server, "ready", (QUESTION,))
    return [
        Row("Search, a rare word : limit", words[RARE_WORD], 100, "ms", at_most=1),
        Row("Search, the commonest word : limit", words[COMMONEST_WORD], 100, "ms", at_most=1),
        Row("A question, by words : limit", words[QUESTION], 250, "ms", at_most=1),
        Row("A question, with meaning : limit", meaning[QUESTION], 250, "ms", at_most=1),
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="forestay-") as made:
        sys.exit(report(asyncio.run(measure(Path(made)))))
