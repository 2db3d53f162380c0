"""An editor is one declaration."""

import ast
import json
import shutil
from pathlib import Path

import forestay
from forestay.agents.known import EDITORS
from tests.agents.homes import home_of
from tests.harness.daemons import run_cli
from tests.harness.editors import InstalledEditor

PACKAGE = Path(forestay.__file__).parent

DECLARATION = """
from forestay.agents.editor import Editor
from forestay.agents.tools import Tools
from forestay.agents.transcripts.reader import Reader


class QuillReader(Reader):
    @staticmethod
    def recognises(record):
        return "scroll" in record

    def read(self, record):
        self.state.session, self.state.folder = record["scroll"], record["desk"]
        self._user(record["wish"], [record["wish"]])
        return True


class Quill(Editor):
    name = "quill"
    title = "Quill"
    tools = Tools({"scribble": "write"}, {"page": "path"})
    reader = QuillReader
    events = {"wish": "prompt", "about_to": "before_tool"}

    def normalised(self, payload):
        return payload | {"hook_event_name": payload["on"], "session_id": payload["scroll"]}

    def reply(self, hook, reply):
        return ("NO " if reply.denies else "FYI ") + reply.text
"""
SETUP = """
from forestay.agents.quill import Quill
from forestay.install.editors.setup import EditorSetup, server
from forestay.install.files.edits import Target


class Setup(EditorSetup):
    editor = Quill()
    program = "quill"

    @property
    def folder(self):
        return self.user / ".quill"

    def targets(self, daemon):
        entries = [server("servers", daemon.bridge(self.name)), *self.hooks(daemon)]
        return [Target(self.folder / "quill.json", "server, hooks", entries)]
"""


def test_a_new_editor_needs_only_its_modules_and_a_place_in_the_list(
    home, stopped_daemon, repo, tmp_path, monkeypatch
):
    copy = shutil.copytree(PACKAGE, tmp_path / "source/forestay")
    (copy / "agents/quill.py").write_text(DECLARATION)
    (copy / "install/editors/quill.py").write_text(SETUP)
    known = copy / "agents/known.py"
    listed = known.read_text().replace("Claude(),", "Claude(), Quill(),")
    known.write_text(f"from forestay.agents.quill import Quill\n{listed}")
    monkeypatch.setenv("PYTHONPATH", str(copy.parent))

    run_cli("setup", "quill", "--no-service")
    settings = json.loads((Path.home() / ".quill/quill.json").read_text())
    assert list(settings["hooks"]) == ["wish", "about_to"]

    daemon = stopped_daemon.start()
    rule = {"description": "Keep the seal", "rationale": "Law", "severity": "error"}
    daemon.call("add_rule", repo, **rule, forbids={"paths": ["seal.txt"]})
    quill, common = InstalledEditor(home, "quill", repo), {"scroll": "one", "cwd": str(repo)}
    quill.send(common | {"on": "wish", "prompt": "Copy the charter"})
    call = {"tool_name": "scribble", "tool_input": {"page": "seal.txt"}}
    refusal = quill.send(common | call | {"on": "about_to"})
    assert refusal.startswith("NO ") and "Keep the seal" in refusal

    scroll = tmp_path / "scroll.jsonl"
    scroll.write_text(json.dumps({"scroll": "two", "desk": str(repo), "wish": "Bind it"}) + "\n")
    run_cli("import", scroll)
    for session, words in (("one", "Copy the charter"), ("two", "Bind it")):
        page = daemon.call("context_get", repo, session_id=session)
        assert [message["content"] for message in page["messages"]] == [words]


def test_no_editor_is_named_outside_its_home():
    names = {word for each in EDITORS.values() for word in (each.name, each.title, each.mcp_name)}
    strays = []
    for path in PACKAGE.rglob("*.py"):
        module = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
        if not home_of(module):
            found = set(names_in(path.read_text())) & names - {""}
            strays += [f"{module}: {name}" for name in found]
    assert not strays, "Ask forestay.agents.known for a trait instead."


def names_in(source):
    """Each text literal. `cursor` is also an argument of paging, so it counts beside a client."""
    lines = source.splitlines()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            line = lines[node.lineno - 1]
            is_beside = any(word in line for word in ("client", "editor", "=="))
            if node.value != "cursor" or (is_beside and '"cursor": ' not in line):
                yield node.value
