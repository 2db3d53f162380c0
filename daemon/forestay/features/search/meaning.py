"""Runs search by meaning: loads the model, embeds new prose in the background, answers queries.

The daemon never downloads anything. `forestay semantic` does, and the model is loaded from there.
"""

import asyncio
import importlib
from contextlib import suppress
from functools import partial
from sqlite3 import Connection
from typing import TYPE_CHECKING, Literal, NamedTuple

from forestay.base import embedding_model
from forestay.base.text import one_line, plural, shorten
from forestay.core.runtime import Runtime
from forestay.features.search import index
from forestay.features.search.entries import EVERYTHING, IndexRange
from forestay.features.search.model import Filters

if TYPE_CHECKING:
    from forestay.features.search.embedder import Embedder
    from forestay.features.search.vectors import Passage, Waiting

State = Literal["off", "no_extra", "not_downloaded", "broken", "ready"]

_BATCH, _BATCH_PASSAGES = 16, 16
_GATHER_SECONDS = 0.5
# A search waits for what was said a moment ago, but not for an import.
_WORTH_WAITING_FOR, _LONGEST_WAIT = 50, 1.0
_QUERY_CHARS = 2000


class Standing(NamedTuple):
    state: State
    waiting: int = 0
    """How many texts have no vectors yet."""
    note: str | None = None


class Meaning:
    """The daemon's one model, with its vectors."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._embedder: Embedder | None = None
        self._loading = asyncio.Lock()
        self._failure: tuple[object, str] | None = None
        self._urgent = EVERYTHING
        self._progress = asyncio.Condition()
        self.woken = asyncio.Event()

    async def standing(self, span: IndexRange) -> Standing:
        """Load the model if it has arrived, and say how far a range can be searched by meaning."""
        if not self._runtime.settings.semantic_search:
            return Standing("off")
        async with self._loading:
            if not self._embedder and (problem := await self._load()):
                state, cause = problem
                return Standing(state, note=f"Searching by words only, because {cause}.")
        if waiting := await self._count_waiting(span):
            self._urgent = span
            self.woken.set()
        if 0 < waiting <= _WORTH_WAITING_FOR:
            with suppress(TimeoutError):
                async with asyncio.timeout(_LONGEST_WAIT), self._progress:
                    while waiting := await self._count_waiting(span):
                        await self._progress.wait()
        note = f"Search by meaning has yet to index {plural(waiting, 'text')}."
        return Standing("ready", waiting, note if waiting else None)

    def find(self, tx: Connection, filters: Filters, query: str) -> dict[int, int]:
        """Map the entries nearest in meaning, best first, to the offset of their best passage."""
        if not (self._embedder and any(map(str.isalnum, query))):
            return {}
        return self._nearest.find(tx, filters, self._embedder.embed(query[:_QUERY_CHARS]))

    async def embed_some(self) -> bool:
        """Embed a few texts, those of the project that was last searched first."""
        if not self._embedder:
            return False
        from forestay.features.search import vectors

        database = self._runtime.database
        texts = await database.read(
            lambda tx: (
                vectors.waiting(tx, *self._urgent, _BATCH)
                or vectors.waiting(tx, *EVERYTHING, _BATCH)
            )
        )
        if texts:
            embedded = await asyncio.to_thread(_embed, self._embedder, texts)
            await database.write(partial(vectors.store, embedded=embedded))
            await database.read(self._nearest.load)
            async with self._progress:
                self._progress.notify_all()
        return bool(texts)

    async def _count_waiting(self, span: IndexRange) -> int:
        from forestay.features.search import vectors

        return await self._runtime.database.read(lambda tx: vectors.count_waiting(tx, *span))

    async def _load(self) -> tuple[State, str] | None:
        model = self._runtime.settings.semantic_model
        folder = embedding_model.folder_of(self._runtime.home, model)
        importlib.invalidate_caches()  # The extra may have been installed since the start.
        if not embedding_model.has_extra():
            return "no_extra", embedding_model.NO_EXTRA
        if not (files := embedding_model.files_in(folder)):
            if embedding_model.is_on_hub(model):
                return "not_downloaded", f"{model} is not downloaded. Run `forestay semantic`"
            return "broken", f"{folder} must hold tokenizer.json and model.onnx"
        version = [(file.stat().st_mtime_ns, file.stat().st_size) for file in files]
        if self._failure and self._failure[0] == version:
            return "broken", self._failure[1]
        try:
            embedder = await asyncio.to_thread(_open, files)
        except Exception as error:  # noqa: BLE001 - the libraries' errors share no base class
            cause = shorten(one_line(str(error)), 200).rstrip(".")
            self._failure = version, f"the model in {folder} does not load: {cause}"
            return "broken", self._failure[1]
        from forestay.features.search import vectors

        database = self._runtime.database
        await database.write(partial(vectors.use_model, fingerprint=embedder.fingerprint))
        self._nearest = vectors.Nearest()
        await database.read(self._nearest.load)
        self._embedder = embedder
        return None


async def run(runtime: Runtime) -> None:
    """Embed what is stored, and then whatever each write adds."""
    meaning = runtime.shared(Meaning)

    async def wake_after_writes() -> None:
        with runtime.changes.listen() as listener:
            while await listener.wait():
                await asyncio.sleep(_GATHER_SECONDS)
                meaning.woken.set()

    async with asyncio.TaskGroup() as group:
        group.create_task(wake_after_writes())
        await meaning.standing(EVERYTHING)
        while True:
            meaning.woken.clear()
            await index.catch_up(runtime.database)
            while await meaning.embed_some():
                pass
            await meaning.woken.wait()


def _open(files: embedding_model.ModelFiles) -> "Embedder":
    from forestay.features.search.embedder import Embedder

    return Embedder(files)


def _embed(embedder: "Embedder", texts: list["Waiting"]) -> list[tuple["Waiting", list["Passage"]]]:
    """Embed as many of the texts as make a short job, so that the daemon can stop between two."""
    from forestay.features.search.embedder import passages
    from forestay.features.search.vectors import Passage

    embedded, room = [], _BATCH_PASSAGES
    for each in texts:
        parts = [Passage(at, len(text), embedder.embed(text)) for at, text in passages(each.text)]
        embedded.append((each, parts))
        if (room := room - len(parts)) <= 0:
            break
    return embedded
