"""A throw-away home with one project in it, where clients and Forestay are run."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from forestay.base.home import Home
from forestay.base.settings import load_settings
from forestay.edge.holder import stop_daemon
from forestay.install.commands import headers_command
from tests.clients.lab.clients import CLIENTS
from tests.clients.lab.model import ScriptedModel
from tests.clients.lab.script import Run

PROJECT_NAME = "café 店 a&b#1"
TIMEOUT_SECONDS = 300
FORESTAY = Path(sys.executable).with_name("forestay")


# Read on import, before the fixtures that every test gets have changed the environment.
TOOLS = os.environ.get("FORESTAY_TOOLS")


def is_isolated():
    """Whether we are inside the namespaces that run.sh makes."""
    return bool(TOOLS) and not Path("/proc/net/route").read_text().splitlines()[1:]


class Lab:
    def __init__(self, home):
        self.home = home
        self.project = home / PROJECT_NAME
        self.subfolder = self.project / "src"
        self.model = ScriptedModel()
        self.environment = {
            "HOME": str(home),
            "PATH": f"{TOOLS}/bin:/usr/bin:/bin",
            "TMPDIR": str(home / "tmp"),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "DO_NOT_TRACK": "1",
        }
        self.state = Home.find(self.environment)
        (home / "tmp").mkdir()
        self.subfolder.mkdir(parents=True)
        self.execute(["git", "init", "--quiet"], self.project)
        for client in CLIENTS.values():
            for name, content in client.files(self.model.url, self.project).items():
                path = home / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(
                    content if isinstance(content, str) else json.dumps(content, indent=2)
                )

    def setup(self, *clients):
        """Run `forestay setup` and start the daemon, as a service would."""
        printed = self.forestay("setup", "--no-service", *clients)
        self.start_daemon()
        return printed

    def start_daemon(self):
        port = load_settings(self.state, self.environment).port
        self.execute(headers_command(self.state, port, name_project=False), self.home)

    def stop_daemon(self):
        return stop_daemon(self.state)

    def restart_daemon(self):
        assert self.stop_daemon(), "no daemon was running"
        self.start_daemon()

    def forestay(self, *arguments):
        """Run a Forestay command in the project and return what it printed."""
        return self.execute([FORESTAY, *arguments], self.project)

    def call(self, tool, **arguments):
        """Call a tool on the project from outside any client."""
        return json.loads(self.forestay("call", tool, json.dumps(arguments)))

    def run(self, name, prompt, steps=(), *, cwd=None, resume=False, fork=False):
        """Give a client one prompt, from the subfolder, and have the model take `steps`."""
        client = CLIENTS[name]
        self.model.load(client, steps)
        try:
            output = self.execute(
                client.fork(prompt, self.home) if fork else client.command(prompt, resume),
                cwd or self.subfolder,
                client.environment(self.model.url),
            )
        finally:
            if self.model.faults:
                raise self.model.faults[0]
        assert not self.model.steps, f"{name} stopped before the script's end:\n{output}"
        return Run(self.model.requests, output)

    def execute(self, command, cwd, variables=None):
        # A file, since a daemon that the command leaves running would hold a pipe open.
        with tempfile.TemporaryFile("w+") as output:
            finished = subprocess.run(
                command,
                cwd=cwd,
                env=self.environment | {"PWD": str(cwd)} | (variables or {}),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                timeout=TIMEOUT_SECONDS,
            )
            output.seek(0)
            printed = output.read()
        assert finished.returncode == 0, f"{command[0]} exited {finished.returncode}:\n{printed}"
        return printed

    def close(self):
        self.stop_daemon()
        self.model.close()
