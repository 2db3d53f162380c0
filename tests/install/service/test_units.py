import plistlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from forestay.base.errors import ForestayError
from forestay.base.home import Home
from forestay.install.service.launchd import LABEL, Launchd, render_plist
from forestay.install.service.lifecycle import Program
from forestay.install.service.systemd import Systemd, render_unit

ROOT = Path(__file__).parents[3]
AWKWARD = 'café 店 100% $HOME "quoted" it\'s <a&b> back\\slash %h'


def test_the_systemd_example_is_what_install_would_write():
    user = Path("/home/you")
    home = Home(user / ".local/state/forestay", user / ".config/forestay")
    unit = render_unit(Program.serving(home, [f"{user}/.local/bin/forestay"]))
    assert (ROOT / "systemd/forestay.service").read_text() == unit.replace(str(user), "%h")


def test_the_launchd_example_is_what_install_would_write():
    folder = Path("/Users/you/Library/Application Support/forestay")
    plist = render_plist(Program.serving(Home(folder, folder), ["/Users/you/.local/bin/forestay"]))
    assert (ROOT / f"launchd/{LABEL}.plist").read_text() == plist


@pytest.mark.parametrize("kind", [Systemd, Launchd])
def test_any_folder_name_survives_in_a_unit(kind, tmp_path):
    service = kind(Home(tmp_path / AWKWARD, tmp_path / AWKWARD))
    service.path.parent.mkdir(parents=True)
    service.path.write_text(service.render())
    program = service.installed_program()
    assert program.environ == {"FORESTAY_HOME": str(tmp_path / AWKWARD)}
    assert program.command[0] == sys.executable
    assert program.command[-1] == str(tmp_path / AWKWARD / "daemon.log")


@pytest.mark.parametrize("kind", [Systemd, Launchd])
def test_a_line_break_in_a_path_cannot_add_to_a_unit(kind):
    folder = Path("/data\x0b\nExecStartPre=/bin/true")
    with pytest.raises(ForestayError, match="plainer name"):
        kind(Home(folder, folder)).render()


@pytest.mark.parametrize("kind", [Systemd, Launchd])
@pytest.mark.parametrize("text", [b"", b"\xff\xfe\xfd", b"<?xml <plist>", b'ExecStart="open'])
def test_a_broken_unit_names_no_program(kind, home, text):
    service = kind(home)
    service.path.parent.mkdir(parents=True)
    service.path.write_bytes(text)
    assert service.installed_program() is None


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_systemd_finds_no_fault_in_the_unit(tmp_path):
    unit = tmp_path / "forestay.service"
    unit.write_text(Systemd(Home(tmp_path / AWKWARD, tmp_path / AWKWARD)).render())
    verdict = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert verdict.returncode == 0
    assert "forestay" not in verdict.stdout + verdict.stderr


def test_launchd_restarts_only_a_failure_and_keeps_standard_error(home):
    agent = plistlib.loads(Launchd(home).render().encode())
    assert (agent["RunAtLoad"], agent["KeepAlive"]) == (True, {"SuccessfulExit": False})
    assert agent["ProgramArguments"][-4:] == [
        "serve",
        "--service",
        "--log-file",
        str(home.log_file),
    ]
    assert agent["StandardErrorPath"] == str(home.start_log)


def test_a_python_whose_path_has_a_quote_is_started_through_env(home):
    service = Systemd(home)
    service.program = Program.serving(home, ["/home/o'brien/$x/python", "-m", "forestay"])
    service.path.parent.mkdir(parents=True)
    service.path.write_text(service.render())
    assert """ExecStart=/usr/bin/env "/home/o'brien/$$x/python" -m""" in service.render()
    assert service.installed_program() == service.program
