"""The unit under a real systemd. Not named test_*, since only run.sh can run it."""

import http.client
import json
import os
import signal
import socket
from contextlib import closing
from pathlib import Path

import pytest

from forestay import __version__
from forestay.base.home import Home
from forestay.edge.holder import lock_holder
from forestay.edge.supervisor import Supervisor
from tests.harness.editor_side import as_lines, rule, tool_call, tool_result
from tests.harness.waiting import wait_until
from tests.service.login import Login

EXAMPLE = Path(__file__).parents[2] / "systemd/forestay.service"


@pytest.fixture(scope="module")
def login():
    return Login()


@pytest.fixture
def user(login):
    with login.session():
        yield login
        login.forestay("service", "uninstall")
    login.home.config_file.unlink(missing_ok=True)
    login.install.change_version(__version__)


@pytest.fixture
def project(user, request):
    root = user.folder / request.node.name
    user.run("git", "init", "-q", root)
    return root


def health():
    """Port 9889 is ours alone in this network namespace."""
    with closing(http.client.HTTPConnection("127.0.0.1", 9889, timeout=20)) as connection:
        try:
            connection.request("GET", "/health")
            return json.load(connection.getresponse())
        except OSError:
            return None


def main_pid(user):
    return int(user.unit("MainPID"))


def add_rule_by_bridge(user, project, text):
    """With the bare environment that Codex gives a server."""
    request = as_lines(tool_call("add_rule", **rule(text))).decode()
    bare = {name: user.environ[name] for name in ("HOME", "PATH")}
    answered = user.forestay("bridge", cwd=project, input=request, env=bare)
    assert tool_result(json.loads(answered.stdout))["project"] == str(project)


def doctor(user):
    checks = json.loads(user.forestay("doctor", "--json", check=False).stdout)["checks"]
    return {check["check"]: check for check in checks}


def test_start_health_context_file_kill_and_stop(user, project):
    user.forestay("service", "install")
    assert (user.unit("Type"), user.unit("ActiveState")) == ("notify", "active")
    assert health()["status"] == "ok"
    first = main_pid(user)
    assert "Already installed" in user.forestay("service", "install").stdout
    assert main_pid(user) == first == lock_holder(user.home)
    user.forestay("doctor")

    checkpoint = json.dumps({"name": "Schema settled", "summary": "Orders are keyed by ULID"})
    user.forestay("call", "context_checkpoint", checkpoint, cwd=project)
    assert "Orders are keyed by ULID" in (project / "CONTEXT.md").read_text()

    os.kill(first, signal.SIGKILL)
    wait_until(lambda: user.unit("NRestarts") == "1" and user.unit("ActiveState") == "active")
    assert "Orders are keyed by ULID" in user.forestay("brief", cwd=project).stdout
    state = json.loads(user.forestay("service", "status", "--json").stdout)
    assert (state["enabled"], state["supervised"], state["pid"]) == (True, True, main_pid(user))
    assert user.forestay("service", "logs").stdout.count('"listening"') >= 2

    user.forestay("service", "stop")
    assert (user.unit("ActiveState"), user.unit("Result")) == ("inactive", "success")
    assert health() is None
    assert user.forestay("service", "status", check=False).returncode == 1

    user.forestay("service", "start")
    second = main_pid(user)
    user.forestay("service", "restart")
    assert main_pid(user) not in (0, second)

    user.forestay("service", "uninstall")
    assert (user.unit("LoadState"), health()) == ("not-found", None)
    assert not list(user.folder.glob(".config/systemd/**/forestay.service"))
    assert user.home.database.exists()


def test_it_starts_at_the_next_login(login):
    with login.session():
        login.forestay("service", "install")
    assert health() is None
    with login.session():
        assert wait_until(health)["status"] == "ok"
        login.forestay("service", "uninstall")


def test_install_takes_over_from_a_daemon_that_was_started_on_demand(user, project):
    add_rule_by_bridge(user, project, "Use tabs")
    on_demand = lock_holder(user.home)
    user.forestay("service", "install")
    assert on_demand != lock_holder(user.home) == main_pid(user)
    assert "Use tabs" in user.forestay("call", "read_rules", cwd=project).stdout


def test_a_bridge_goes_through_systemd_to_start_unfreeze_and_upgrade(user, project):
    user.forestay("service", "install")
    seen = {main_pid(user)}
    for number, trouble in enumerate(
        [
            lambda: user.forestay("service", "stop"),
            lambda: os.kill(main_pid(user), signal.SIGSTOP),
            lambda: user.install.change_version("99.0.0"),
        ]
    ):
        trouble()
        add_rule_by_bridge(user, project, f"Rule {number}")
        assert main_pid(user) == lock_holder(user.home) not in seen
        seen.add(main_pid(user))
    assert health()["version"] == "99.0.0"
    assert len(json.loads(user.forestay("call", "read_rules", cwd=project).stdout)["rules"]) == 3


def test_a_bad_setting_is_not_retried_and_the_log_names_it(user):
    user.forestay("service", "install")
    user.home.config_file.write_text("prot = 1")
    assert user.forestay("service", "restart", check=False).returncode == 1
    assert health(), "a daemon that works is left running"

    user.run("systemctl", "--user", "restart", "forestay", check=False)
    assert (user.unit("ActiveState"), user.unit("ExecMainStatus")) == ("failed", "78")
    assert "no setting `prot`" in user.forestay("service", "logs", "-n", "1").stdout
    user.home.config_file.unlink()
    user.forestay("service", "start")
    assert health()["status"] == "ok"


def test_the_repair_for_a_removed_interpreter_works(user):
    old = user.folder / "venv/bin/python-old"
    old.symlink_to(user.install.python)
    user.run(old, "-m", "forestay", "service", "install")
    old.unlink()
    finding = doctor(user)["service"]
    assert (finding["status"], finding["repair"]) == ("failure", "Run `forestay service install`.")
    user.forestay("service", "install")
    assert doctor(user)["service"]["status"] == "ok"


def test_the_example_unit_works_as_it_is(user):
    command, unit = user.folder / ".local/bin/forestay", user.folder / ".config/systemd/user"
    user.run("mkdir", "-p", command.parent, unit)
    command.write_text(f"#!/bin/sh\nexec '{user.install.python}' -m forestay \"$@\"\n")
    command.chmod(0o755)
    (unit / EXAMPLE.name).write_text(EXAMPLE.read_text())
    user.run("systemctl", "--user", "enable", "--now", "forestay")
    assert health()["status"] == "ok"
    assert doctor(user)["service"]["status"] == "ok"


def test_setup_installs_the_service_once_and_uninstall_takes_everything_back(user, project):
    settings = user.folder / ".cursor/mcp.json"
    user.run("mkdir", "-p", settings.parent)
    user.run("tee", settings, input="{} // mine\n")
    assert "+Type=notify" in user.forestay("setup", "--dry-run").stdout
    assert (user.unit("LoadState"), health()) == ("not-found", None)

    user.forestay("setup")
    assert (user.unit("UnitFileState"), health()["status"]) == ("enabled", "ok")
    first = main_pid(user)
    assert "Service: nothing to change" in user.forestay("setup").stdout
    assert main_pid(user) == first == lock_holder(user.home)
    user.forestay("doctor")
    assert f"process {first}" in user.forestay("status", cwd=project).stdout

    assert "Left for you" not in user.forestay("uninstall").stdout
    assert (user.unit("LoadState"), health()) == ("not-found", None)
    assert settings.read_text() == "{} // mine\n"
    assert user.home.database.exists()


def test_setup_moves_the_service_off_a_taken_port_and_onto_a_chosen_one(user):
    def token_by_helper(port):
        server = json.loads((user.folder / ".claude.json").read_text())["mcpServers"]["forestay"]
        assert server["url"] == f"http://127.0.0.1:{port}/mcp"
        assert main_pid(user) == lock_holder(user.home)
        return json.loads(user.run("sh", "-c", server["headersHelper"]).stdout)["Authorization"]

    with socket.create_server(("127.0.0.1", 9889)):
        assert "Another program holds port 9889" in user.forestay("setup", "claude").stdout
    assert token_by_helper(9890) == f"Bearer {user.forestay('token').stdout.strip()}"

    user.home.config_file.write_text("port = 9900\n")
    assert "has the old URL" in user.forestay("doctor", check=False).stdout
    user.forestay("setup", "claude")
    assert token_by_helper(9900)
    user.forestay("doctor")
    user.forestay("uninstall")


def test_commands_for_another_home_leave_the_service_alone(user):
    user.forestay("setup")
    first = main_pid(user)
    other = Home(user.folder / "other", user.folder / "other")
    environ = user.environ | other.environ() | {"FORESTAY_PORT": "9950"}

    user.forestay("service", "start", env=environ)
    assert lock_holder(other) not in (None, first)
    user.forestay("service", "stop", env=environ)
    user.forestay("uninstall", env=environ)

    assert (lock_holder(other), main_pid(user)) == (None, first)

    user.forestay("service", "install", env=environ)
    assert main_pid(user) == lock_holder(other)
    assert not Supervisor.file(user.home).exists(), "or its editors would start the wrong daemon"


def test_the_unit_is_not_restarted_while_another_daemon_runs(user, project):
    user.forestay("service", "install")
    user.forestay("service", "stop")
    Supervisor.file(user.home).unlink()
    add_rule_by_bridge(user, project, "Use tabs")
    user.run("systemctl", "--user", "start", "forestay.service", check=False)
    wait_until(lambda: user.unit("ActiveState") in ("failed", "inactive"))
    assert user.unit("NRestarts") == "0"
    user.forestay("service", "stop")


def test_the_unit_goes_where_the_manager_looks_whatever_the_shell_says(user):
    shell = user.environ | {"XDG_CONFIG_HOME": str(user.folder / "elsewhere")}
    user.forestay("service", "install", env=shell)
    assert user.unit("ActiveState") == "active"
    assert (user.folder / ".config/systemd/user/forestay.service").exists()


def test_it_starts_from_a_folder_with_a_quote_in_its_name(user):
    link = user.folder / "o'brien"
    link.symlink_to(user.folder / "venv")
    user.run(link / "bin/python", "-m", "forestay", "service", "install")
    assert "o'brien" in user.unit("ExecStart")
    assert (user.unit("ActiveState"), health()["status"]) == ("active", "ok")
    assert doctor(user)["service"]["status"] == "ok"
