"""The installed command, against a daemon that is up, down, frozen or gone."""

import json
import shutil
import signal
import subprocess
import sys
from functools import partial

import pytest

from forestay.agents.hooks import installation
from forestay.agents.hooks.spool import Spool
from forestay.base.limits import REQUEST_BYTES
from tests.harness.daemons import run_cli
from tests.harness.editors import InstalledEditor, Payloads, files_holding, text_of
from tests.harness.waiting import eventually, wait_until

RULE = "Keep every amount in whole cents, never in a float"
KEY = "sk-" + "ant-" + "a1B2c3D4e5" * 4


@pytest.fixture
def editor(home):
    installation.write_launcher(home)
    return partial(InstalledEditor, home)


@pytest.fixture
def claude(editor, repo):
    return editor("claude", repo)


def add_rule(daemon, repo):
    forbids = {"commands": ["--force"]}
    daemon.call(
        "add_rule", repo, description=RULE, rationale="x", severity="error", forbids=forbids
    )


def wait_for_saved(home, text):
    wait_until(lambda: files_holding(text, home.state / "briefs"))


def delivered(daemon, agent):
    wait_until(lambda: not Spool(daemon.home).waiting())
    page = daemon.call("context_get", agent.folder, session_id=agent.session)
    return [message["content"] for message in page["messages"]]


def test_events_wait_for_a_stopped_daemon_and_arrive_once_in_order(stopped_daemon, claude, home):
    assert claude.prompt(f"One {KEY} <private>my diary</private>") == ""
    claude.after("Read", {"file_path": ".env"}, "GREETING=ahoy")
    claude.stop("Two")
    assert len(Spool(home).waiting()) == 3
    for secret in (KEY, "my diary", "ahoy"):
        assert files_holding(secret, home.state) == []

    stopped_daemon.start()
    claude.prompt("Three")

    first, _, _, *rest = delivered(stopped_daemon, claude)
    assert (first, rest) == ("One [redacted] [private]", ["Two", "Three"])


def test_a_frozen_daemon_gets_each_event_once_though_it_was_sent_twice(daemon, editor, repo):
    gemini = editor("gemini", repo)  # It has no ids of its own to tell a repeat by.
    add_rule(daemon, repo)
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        assert "denied" in gemini.will_run("git push --force")
        assert [gemini.prompt(text) for text in ("Again", "Again", "Last")] == ["", "", ""]
    finally:
        daemon.process.send_signal(signal.SIGCONT)

    assert delivered(daemon, gemini) == ["Again", "Again", "Last"]
    assert len(daemon.call("capture_status", repo)["hits"]) == 1


def test_with_the_daemon_down_a_start_gets_the_last_brief_with_its_age(daemon, editor, repo, home):
    claude, gemini = editor("claude", repo), editor("gemini", repo)
    claude.prompt("Round the refund down")
    wait_for_saved(home, "Round the refund")
    add_rule(daemon, repo)
    wait_for_saved(home, RULE)
    daemon.stop()
    (repo / "src").mkdir()

    assert RULE in editor("codex", repo / "src").start()
    assert "denied" in claude.will_run("git push --force")
    assert claude.prompt("Then the tax") == ""
    told = claude.start("compact")
    for part in (RULE, "Round the refund down", "Then the tax", "not answering", " ago ("):
        assert part in told

    gemini.event("PreCompact", trigger="manual")
    assert [RULE in gemini.ran("ls") for _ in range(2)] == [True, False]

    daemon.start()
    delivered(daemon, claude)
    fresh = wait_until(lambda: claude.ran("ls"))
    assert (RULE in fresh, "not answering" in fresh) == (True, False)


def test_another_project_never_gets_the_last_brief(daemon, editor, repo, make_repo):
    add_rule(daemon, repo)
    wait_for_saved(daemon.home, RULE)
    daemon.stop()
    assert RULE in editor("claude", repo).start()
    assert editor("claude", make_repo("shop/vendor/library")).start() == ""
    assert editor("claude", repo.parent).start() == ""


def test_the_plain_command_is_the_same_hook(daemon, repo):
    add_rule(daemon, repo)
    wait_for_saved(daemon.home, RULE)
    payload = json.dumps(Payloads("codex", repo).start())
    assert RULE in text_of(run_cli("hook", "codex", input=payload).stdout)

    done = run_cli("hook", "codex", input="{not json")
    assert (done.stdout, "not JSON" in done.stderr) == ("", True)


@pytest.mark.parametrize("is_up", [True, False])
def test_payloads_past_the_limits_keep_what_matters(stopped_daemon, claude, is_up):
    if is_up:
        stopped_daemon.start()
    hidden = f"<private>{'diary ' * REQUEST_BYTES}</private>"[-REQUEST_BYTES:]
    claude.ran("make", f"first line\n{'.' * REQUEST_BYTES}<private>{hidden}\nlast line")
    claude.after("Deep", {"a": json.loads("[" * 200 + "]" * 200)}, "deep result")
    if not is_up:
        stopped_daemon.start()
    wait_until(lambda: not Spool(stopped_daemon.home).waiting())

    for words in ("first line", "last line", "left out", "deep result"):
        assert stopped_daemon.call("context_search", claude.folder, query=words)["hits"], words
    stopped_daemon.stop()  # So that no file comes or goes while they are read.
    assert files_holding("diary", stopped_daemon.home.state) == []


@pytest.mark.parametrize("how", ["off", "variable", "file", "broken file"])
def test_hooks_that_are_turned_off_spool_nothing(editor, repo, home, how):
    variables = {"off": {"FORESTAY_OFF": "1"}, "variable": {"FORESTAY_EXCLUDE": str(repo.parent)}}
    files = {"file": f'exclude = ["{repo}"]', "broken file": f'exclude = ["{repo}"'}
    home.config_file.write_text(files.get(how, ""))

    assert editor("claude", repo, variables=variables.get(how)).prompt("zeppelin") == ""

    assert files_holding("zeppelin", home.state) == []


@pytest.mark.parametrize("how", ["off", "variable", "file"])
def test_a_run_without_hooks_stays_out_when_it_is_resumed(stopped_daemon, editor, repo, home, how):
    transcript = repo / "session.jsonl"
    variables = {"off": {"FORESTAY_OFF": "1"}, "variable": {"FORESTAY_EXCLUDE": str(repo)}}
    home.config_file.write_text(f'exclude = ["{repo}"]' if how == "file" else "")
    claude = editor("claude", repo, variables=variables.get(how), transcript_path=str(transcript))
    claude.start()
    record = {"type": "user", "uuid": "u", "message": {"content": "zeppelin"}}
    transcript.write_text(json.dumps(record) + "\n")

    home.config_file.write_text("")
    claude.variables = {}
    stopped_daemon.start()
    claude.start("resume")
    claude.prompt("In the open")
    claude.stop("Done")

    assert delivered(stopped_daemon, claude) == ["In the open", "Done"]


def test_a_long_request_made_while_the_daemon_is_down_returns_whole(daemon, claude, repo, home):
    add_rule(daemon, repo)
    wait_for_saved(home, RULE)
    daemon.stop()
    request = "Round the refund down, " * 50 + "and no further."
    claude.prompt(request)

    told = claude.start("compact")

    assert request in told and RULE in told


@pytest.mark.parametrize("payload", [b"", b"\xff\xfe\x00", b"[]", b"{}", b"[" * 100_000])
def test_a_bad_payload_gets_no_reply(claude, home, payload):
    assert claude.send(payload) == ""
    assert Spool(home).waiting() == []
    assert not installation.failure_marker(home, "claude").exists()


@pytest.mark.parametrize("gone", ["python", "package", "state folder"])
def test_the_command_succeeds_when_forestay_is_gone(claude, home, monkeypatch, tmp_path, gone):
    entries = installation.hook_command("claude", home)
    if gone == "python":
        monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    elif gone == "package":
        monkeypatch.setattr("forestay.__file__", str(tmp_path / "forestay/__init__.py"))
    installation.write_launcher(home)
    if gone == "state folder":
        shutil.rmtree(home.state)

    assert claude.will_run("ls") == ""

    assert installation.hook_command("claude", home) == entries
    assert installation.failure_marker(home, "claude").exists() == (gone != "state folder")


async def test_the_daemon_mends_the_launcher_after_an_upgrade(app, home):
    installation.launcher_path(home).write_text("/old/python")
    await app.restart()
    await eventually(lambda: sys.executable in installation.launcher_path(home).read_text())


def test_a_home_with_awkward_characters_works(home, repo, tmp_path):
    odd = tmp_path / "it's $HOME `id` 店" / ("deep" * 30)
    home = home._replace(state=odd, config=odd)
    installation.write_launcher(home)
    InstalledEditor(home, "claude", repo).prompt("Hello")
    assert len(Spool(home).waiting()) == 1


def test_the_quick_path_imports_next_to_nothing():
    def modules(code):
        source = f"import sys; sys.path += {sys.path!r}; {code}; print(*sys.modules)"
        command = [sys.executable, "-I", "-S", "-c", source]
        return set(subprocess.run(command, capture_output=True, text=True).stdout.split())

    added = modules("import forestay.edge.hook") - modules("pass")

    assert {name for name in added if not name.startswith("forestay")} == {"_socket"}
