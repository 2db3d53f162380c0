"""launchd cannot run here, so these check the calls that are made to it."""

import os
import shlex
import sys
from pathlib import Path

import pytest

from forestay.base.home import Home
from forestay.edge.holder import lock_holder, stop_daemon
from forestay.edge.launch import ensure_daemon, health
from forestay.install.service.checks import diagnose
from forestay.install.service.launchd import LABEL, Launchd
from tests.harness.daemons import run_cli

DOMAIN = f"gui/{os.getuid()}"
TARGET = f"{DOMAIN}/{LABEL}"


@pytest.fixture
def changes(home, tmp_path, monkeypatch):
    """Gives the launchctl calls since it was last asked, without those that only look."""
    stand_in = shlex.join([sys.executable, str(Path(__file__).with_name("launchctl.py"))])
    (tmp_path / "launchctl").write_text(f'#!/bin/sh\nexec {stand_in} "$@"\n')
    (tmp_path / "launchctl").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("LAUNCHD_STATE", str(tmp_path))
    home.create()
    home.config_file.write_text(f"port = {os.environ['FORESTAY_PORT']}")

    def since_last():
        calls = (tmp_path / "calls").read_text().splitlines()
        (tmp_path / "calls").unlink()
        return [call for call in calls if not call.startswith("print")]

    yield since_last
    stop_daemon(home)


def test_the_agent_from_install_to_uninstall(home, changes):
    service = Launchd(home)
    bootstrap = f"bootstrap {DOMAIN} {Path.home()}/Library/LaunchAgents/{LABEL}.plist"
    assert service.available()

    assert service.install()
    assert changes() == [f"bootout {TARGET}", f"enable {TARGET}", bootstrap, f"kickstart {TARGET}"]
    assert (first := service.pid()) == lock_holder(home) is not None
    assert [finding.status for finding in diagnose(service)] == ["ok"]

    assert not service.install()
    assert changes() == []

    service.restart()
    assert changes()[-1] == f"kickstart -k {TARGET}"
    assert service.pid() not in (first, None)

    service.stop()
    assert (changes(), health(home)) == ([f"bootout {TARGET}"], None)
    assert [finding.status for finding in diagnose(service)] == ["failure"]

    service.start()
    assert changes()[-3:-1] == [bootstrap, bootstrap], "launchd is busy just after a bootout"

    stop_daemon(home)
    ensure_daemon(home)
    assert changes()[-1] == f"kickstart {TARGET}"
    assert service.pid() == lock_holder(home) is not None

    assert service.uninstall()
    assert (changes(), health(home)) == ([f"bootout {TARGET}"], None)
    assert not service.path.exists()
    assert home.database.exists()
    assert not service.uninstall()


def test_a_folder_that_macos_protects_gets_a_warning(home, monkeypatch):
    inside = Path.home() / "Documents/forestay"
    monkeypatch.setattr("sys.platform", "linux")
    assert Launchd(Home(inside, inside)).warnings() == []
    monkeypatch.setattr("sys.platform", "darwin")
    (said,) = Launchd(Home(inside, inside)).warnings()
    assert f"{Path.home()}/Documents, which macOS may refuse" in said
    assert Launchd(home).warnings() == []


def test_logs_show_why_python_could_not_start_and_that_file_stays_small(home):
    home.create()
    home.start_log.write_text("PermissionError: pyvenv.cfg\n" * 50_000)
    assert run_cli("service", "logs").stderr.count("PermissionError") == 20
    home.config_file.write_text("not TOML")
    assert run_cli("serve", "--service", check=False).returncode == 78
    assert home.start_log.read_text() == ""
