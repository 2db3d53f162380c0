"""A write and a search beside two other memory servers.

The peers speak stdio, in a throw-away home and a network namespace with no way out.
"""

import asyncio
import itertools
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

from tests.benchmarks.daemon import NEW_TEXTS, add, cpu_ms, medians
from tests.benchmarks.reporting import Row, report
from tests.benchmarks.search import search_for
from tests.benchmarks.seeding import RARE_WORD, history, seed
from tests.benchmarks.servers import Server, settle

TOOLS = Path(os.environ.get("FORESTAY_TOOLS", ".tools")).absolute() / "peers"
SERVER_MEMORY = "@modelcontextprotocol/server-memory@2026.8.31"
MEMORY_SERVICE = ["mcp-memory-service[sqlite]==12.4.0", "tokenizers>=0.22.2,<0.23"]
EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"
# mcp-memory-service loads an SQLite extension, which pyenv's builds cannot.
LOADS_EXTENSIONS = hasattr(sqlite3.Connection, "enable_load_extension")
PYTHON = sys.executable if LOADS_EXTENSIONS else "/usr/bin/python3"
STORED = 10_000
# Embedding them all would take it twenty minutes. Holding fewer only makes it cheaper.
STORED_WITH_EMBEDDINGS = 500
NAMES = (f"message-{number}" for number in itertools.count())


def install_peers():
    if (TOOLS / "installed").exists():
        return
    subprocess.run(["npm", "install", "--prefix", TOOLS, "--silent", SERVER_MEMORY], check=True)
    subprocess.run([PYTHON, "-m", "venv", "--clear", "--without-pip", TOOLS / "venv"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", TOOLS / "venv/bin/python"]
    subprocess.run([*pip, "install", "--quiet", *MEMORY_SERVICE], check=True)
    download = [TOOLS / "venv/bin/hf", "download", EMBEDDING_MODEL, "--local-dir", TOOLS / "model"]
    subprocess.run([*download, "onnx/model.onnx", "tokenizer.json"], check=True)
    (TOOLS / "installed").touch()


class Peer:
    def __init__(self, process):
        self.process, self.pid = process, process.pid

    @asynccontextmanager
    async def connection(self):
        yield self

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    async def request(self, method, **params):
        self.send(id=1, method=method, params=params)
        while "result" not in (reply := json.loads(await self.process.stdout.readline())):
            assert "error" not in reply, reply
        return reply["result"]

    async def call(self, tool, **arguments):
        result = await self.request("tools/call", name=tool, arguments=arguments)
        assert not result.get("isError"), result
        return result["content"][0]["text"]


@asynccontextmanager
async def running(command, home, **settings):
    home.mkdir(exist_ok=True)
    process = await asyncio.create_subprocess_exec(
        *("unshare", "--map-root-user", "--net", *command),
        env={"PATH": os.environ["PATH"], "HOME": str(home), **settings},
        cwd=home,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        limit=2**26,
    )
    try:
        peer, client = Peer(process), {"name": "benchmark", "version": "1"}
        await peer.request(
            "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client
        )
        peer.send(method="notifications/initialized")
        yield peer
    finally:
        process.kill()
        await process.wait()


def server_memory(home):
    command = [TOOLS / "node_modules/.bin/mcp-server-memory"]
    return running(command, home, MEMORY_FILE_PATH=str(home / "memory.jsonl"))


def memory_service(home):
    model = home / ".cache/mcp_memory/onnx_models/all-MiniLM-L6-v2/onnx"
    model.mkdir(parents=True)
    for file in ("onnx/model.onnx", "tokenizer.json"):
        shutil.copy(TOOLS / "model" / file, model)
    return running(
        [TOOLS / "venv/bin/memory", "server"],
        home,
        MCP_MEMORY_USE_ONNX="1",
        MCP_MEMORY_ONNX_ALLOW_DOWNLOAD="0",
        # Or it would refuse made-up texts as repeats. Off, it also does less work.
        MCP_SEMANTIC_DEDUP_ENABLED="false",
        MCP_QUALITY_SYSTEM_ENABLED="false",
        MCP_MDNS_ENABLED="false",
    )


async def store_entities(peer, texts):
    entities = [{"name": next(NAMES), "entityType": "note", "observations": [t]} for t in texts]
    await peer.call("create_entities", entities=entities)


async def store_memories(peer, texts):
    for text in texts:
        assert "success" in await peer.call("memory_store", content=text)


async def search_nodes(peer):
    assert RARE_WORD in await peer.call("search_nodes", query=RARE_WORD)


async def search_memories(peer):
    # It ranks by meaning, so the word itself need not come back.
    assert "Found" in await peer.call("memory_search", query=RARE_WORD)


async def measure(folder):
    stored = [text for _, text in history(STORED)]
    async with (
        seed(Server.forestay(folder / "forestay"), STORED).running() as ours,
        server_memory(folder / "graph") as graph,
        memory_service(folder / "service") as service,
    ):
        for start in range(0, STORED, 1000):
            await store_entities(graph, stored[start : start + 1000])
        await store_memories(service, stored[:STORED_WITH_EMBEDDINGS])
        await settle(ours.pid, graph.pid, service.pid)

        def writing(store):
            return lambda peer: store(peer, [next(NEW_TEXTS)])

        cpu = await medians(
            {
                "write, Forestay": (cpu_ms, ours, add, 200),
                "write, server-memory": (cpu_ms, graph, writing(store_entities), 20),
                "write, mcp-memory-service": (cpu_ms, service, writing(store_memories), 20),
                "search, Forestay": (cpu_ms, ours, search_for(RARE_WORD), 200),
                "search, server-memory": (cpu_ms, graph, search_nodes, 20),
                "search, mcp-memory-service": (cpu_ms, service, search_memories, 20),
            }
        )
    return [
        Row(name, cost, cpu[f"{action}, Forestay"], "ms", at_least=target)
        for action, target in (("write", 12), ("search", 5))
        for name, cost in cpu.items()
        if name.startswith(action) and not name.endswith("Forestay")
    ]


if __name__ == "__main__":
    install_peers()
    with tempfile.TemporaryDirectory(prefix="forestay-") as made:
        sys.exit(report(asyncio.run(measure(Path(made)))))
