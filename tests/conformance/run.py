"""Run the official MCP conformance suite against a real daemon.

Only the scenarios that apply to any server: the rest call fixture tools of the suite's own.
"""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from forestay.base.home import Home
from tests.harness.daemons import Daemon, free_port

SUITE = "@modelcontextprotocol/conformance@0.2.0-alpha.12"
TOOLS = Path(os.environ.get("FORESTAY_TOOLS", ".tools")).absolute() / "conformance"
LISTS = ["tools-list", "resources-list", "prompts-list"]
SCENARIOS = {
    "2025-06-18": [*LISTS, "server-initialize", "ping"],
    "2025-11-25": [*LISTS, "server-initialize", "ping", "dns-rebinding-protection"],
    "2026-07-28": [
        *LISTS,
        "dns-rebinding-protection",
        "caching",
        "http-header-validation",
        "sep-2164-resource-not-found",
        "server-stateless",
    ],
}
NEED_FIXTURE_TOOLS = {
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2575-http-server-no-independent-requests-on-stream",
    "sep-2575-server-no-log-without-loglevel",
}
REQUEST_LINE = re.compile(rb"\A[A-Z]+ /\S* HTTP/1\.1\r\n")


def install_suite():
    """The environment to run it in, with a Node of 22 or later on PATH."""
    environ = os.environ | {"PATH": f"{TOOLS}/node/bin{os.pathsep}{os.environ['PATH']}"}
    node = shutil.which("node", path=environ["PATH"])
    if not node or int(subprocess.check_output([node, "-v"])[1:].split(b".")[0]) < 22:
        if not shutil.which("micromamba"):
            sys.exit("The conformance suite needs Node 22. Install it, or micromamba to fetch it.")
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", TOOLS / "node"]
        subprocess.run([*create, "--channel", "conda-forge", "nodejs>=22,<23"], check=True)
    install = ["npm", "install", "--prefix", TOOLS, "--silent", "--ignore-scripts", SUITE]
    subprocess.run(install, env=environ, check=True)
    return environ


async def start_relay(daemon):
    """The suite has no option for a token, so a relay adds that header and changes nothing else."""
    header = f"Authorization: Bearer {daemon.token}\r\n".encode()

    async def forward(source, sink):
        with suppress(ConnectionError):
            while data := await source.read(2**16):
                sink.write(REQUEST_LINE.sub(lambda line: line[0] + header, data))
        sink.close()

    async def relay(from_suite, to_suite):
        from_daemon, to_daemon = await asyncio.open_connection("127.0.0.1", daemon.port)
        await asyncio.gather(forward(from_suite, to_daemon), forward(from_daemon, to_suite))

    return await asyncio.start_server(relay, "127.0.0.1", 0)


async def checks_of(url, revision, scenario, results, environ):
    suite = await asyncio.create_subprocess_exec(
        TOOLS / "node_modules/.bin/conformance",
        *("server", "--url", url, "--spec-version", revision, "--scenario", scenario),
        *("--output-dir", results),
        env=environ,
        stdout=subprocess.DEVNULL,
    )
    await suite.wait()
    (report,) = results.rglob("checks.json")
    return json.loads(report.read_text())


async def count_failures(daemon, folder, environ):
    failures = 0
    async with await start_relay(daemon) as relay:
        url = f"http://127.0.0.1:{relay.sockets[0].getsockname()[1]}/mcp?project={folder}/project"
        for revision, scenarios in SCENARIOS.items():
            for scenario in scenarios:
                results = folder / revision / scenario
                checks = await checks_of(url, revision, scenario, results, environ)
                passed = sum(check["status"] == "SUCCESS" for check in checks)
                failed = [check for check in checks if check["status"] == "FAILURE"]
                print(f"{revision} {scenario}: {passed} of {passed + len(failed)} checks")
                for check in failed:
                    expected = check["id"] in NEED_FIXTURE_TOOLS
                    print(f"  {check['id']}:", "needs a fixture tool" if expected else check)
                    failures += not expected
                failures += not passed
    return failures


def main():
    environ = install_suite()
    with tempfile.TemporaryDirectory(prefix="forestay-") as made:
        folder = Path(made)
        (folder / "project").mkdir()
        os.environ.update(HOME=made, FORESTAY_HOME=f"{made}/state", FORESTAY_PORT=str(free_port()))
        daemon = Daemon(Home.find(), folder / "daemon.log").start()
        try:
            failures = asyncio.run(count_failures(daemon, folder, environ))
        finally:
            daemon.stop()
    sys.exit(f"{failures} unexpected failures." if failures else 0)


if __name__ == "__main__":
    main()
