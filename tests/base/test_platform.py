"""Both sides of what differs by platform. macOS's own system calls are stood in for."""

import fcntl
import os
import re
import resource
import socket
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from forestay.agents.hooks.exclusion import is_excluded
from forestay.base import platform
from forestay.base.errors import ForestayError
from forestay.base.files import write_atomically
from forestay.base.home import Home
from forestay.base.roots import absolute_path
from forestay.cli.diagnosis import diagnose
from forestay.core.backups import copy_database
from forestay.core.database import connect
from forestay.core.schema import prepare_database
from forestay.features.projects.git_head import ask_git
from forestay.guards.paths import matches
from forestay.install.port import is_free
from forestay.server.listeners import open_listeners
from tests.harness.daemons import free_port


@pytest.fixture(params=[False, True], ids=["linux", "macos"])
def macos(request, monkeypatch):
    monkeypatch.setattr("sys.platform", "darwin" if request.param else "linux")
    platform.may_run_git.cache_clear()
    yield request.param
    platform.may_run_git.cache_clear()


def test_the_state_folder_is_the_platforms_own(macos):
    folder = "Library/Application Support" if macos else ".local/state"
    assert Home.find({"HOME": "/u"}).state == Path("/u", folder, "forestay")


def test_a_file_is_flushed_to_the_drive(macos, monkeypatch, tmp_path):
    calls = []
    monkeypatch.setattr(fcntl, "fcntl", lambda _, command: calls.append(command))
    monkeypatch.setattr(os, "fsync", lambda _: calls.append("fsync"))
    write_atomically(tmp_path / "file", b"text")
    assert calls == [getattr(fcntl, "F_FULLFSYNC", 51) if macos else "fsync"]


def test_the_database_and_its_backups_ask_for_a_full_flush(home, monkeypatch, tmp_path):
    home.create()
    prepare_database(home, 0, 1)
    with closing(connect(home.database)) as connection:
        assert connection.execute("PRAGMA fullfsync").fetchone()[0] == 1
    flushed = []

    class Watched(sqlite3.Connection):
        def backup(self, target):
            flushed.append(target.execute("PRAGMA fullfsync").fetchone()[0])
            super().backup(target)

    monkeypatch.setattr(sqlite3, "connect", Watched)
    copy_database(home, tmp_path / "copy.db")
    assert flushed == [1]


def test_a_socket_in_a_deep_folder_is_reached(macos, tmp_path):
    folder = tmp_path / ("deep" * 40)
    with open_listeners(Home(folder, folder), 0), socket.socket(socket.AF_UNIX) as client:
        with platform.socket_address(folder / "daemon.sock") as address:
            client.connect(address)
        assert (folder / "daemon.sock").is_socket()
    assert not os.path.lexists(os.path.dirname(address))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has 127.0.0.2")
def test_a_port_that_cannot_be_bound_on_every_address_is_taken_on_macos(macos, home):
    port = free_port()
    assert is_free(port)
    # As beside a wildcard listener on macOS, 127.0.0.1 can be bound here and the wildcard cannot.
    with socket.create_server(("127.0.0.2", port)):
        assert is_free(port) is not macos
        if macos:
            with pytest.raises(ForestayError, match="in use"), open_listeners(home, port):
                pass


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows another process's limits")
def test_the_daemon_raises_a_low_limit_on_open_files(stopped_daemon):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        daemon = stopped_daemon.start()
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE)[0] == min(4096, limits[1])


@pytest.mark.parametrize("has_tools", [False, True])
def test_apples_git_stub_is_not_run(macos, has_tools, monkeypatch, tmp_path):
    scripts = {"git": "echo ran", "xcode-select": f"echo {tmp_path}" if has_tools else "exit 2"}
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(platform, "_GIT_STUB", str(tmp_path / "git"))
    assert ask_git(tmp_path, "status") == (None if macos and not has_tools else "ran")


def test_an_old_sqlite_is_named_and_the_database_is_not_called_damaged(home, monkeypatch):
    home.create()
    home.database.write_bytes(b"what an old SQLite cannot read" * 200)
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(ForestayError, match=r"SQLite 3\.34\.1, and Forestay needs 3\.37"):
        prepare_database(home, 0, 1)
    failed = {finding.check for finding in diagnose(home) if finding.status == "failure"}
    assert failed == {"sqlite", "daemon"}


def test_one_folder_has_one_spelling(macos, monkeypatch, tmp_path):
    # Two folders stand in for the two spellings by which macOS would open one.
    for name in ("Café", "CAFE\u0301", "linked"):
        (tmp_path / name).mkdir()
    monkeypatch.setattr(platform, "_O_EVTONLY", os.O_RDONLY)
    monkeypatch.setattr(fcntl, "fcntl", lambda *_: os.fsencode(tmp_path / "Café") + bytes(9))
    given = f"{tmp_path}/CAFE\u0301/New.txt"
    assert absolute_path(given) == (f"{tmp_path}/Café/New.txt" if macos else given)
    assert absolute_path(f"{tmp_path}/linked") == f"{tmp_path}/linked"


def test_another_spelling_passes_neither_exclude_nor_a_guard_on_macos(macos):
    assert is_excluded("/work/Acme/src", [Path("/work/acme")]) is macos
    assert not is_excluded("/work/Acme2", [Path("/work/acme")])
    assert matches("migrations/**", "Migrations/a.sql", False, re.search) is macos
    assert matches("café/*", "cafe\u0301/menu", False, re.search) is macos


def test_a_glob_covers_the_folder_that_its_link_leads_to(tmp_path):
    private = tmp_path.resolve() / "[private]"
    (private / "etc").mkdir(parents=True)
    (tmp_path / "etc").symlink_to(private / "etc")
    assert matches(f"{tmp_path}/etc/**", f"{private}/etc/hosts", False, re.search)
    assert not matches(f"{tmp_path}/etc/**", f"{private}/var/log", False, re.search)
