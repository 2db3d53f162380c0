"""Stands in for launchctl, as its manual describes it. It runs the plist's real program."""

import os
import plistlib
import subprocess
import sys
from pathlib import Path

from forestay.base.home import Home
from forestay.edge.holder import lock_holder, stop_daemon

folder = Path(os.environ["LAUNCHD_STATE"])
loaded, busy, started = folder / "loaded", folder / "busy", folder / "pid"
verb, *arguments = sys.argv[1:]
with open(folder / "calls", "a") as calls:
    print(*sys.argv[1:], file=calls)


def running():
    pid = lock_holder(Home.find())
    return pid if started.exists() and started.read_text() == str(pid) else None


def start():
    agent = plistlib.loads(loaded.read_bytes())
    environ = agent["EnvironmentVariables"] | {"HOME": os.environ["HOME"]}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    started.write_text(str(subprocess.Popen(agent["ProgramArguments"], env=environ, **quiet).pid))


def stop():
    if running():
        stop_daemon(Home.find())


if verb == "bootstrap":
    if loaded.exists() or busy.exists():
        busy.unlink(missing_ok=True)
        print("Bootstrap failed: 5: Input/output error", file=sys.stderr)
        sys.exit(5)
    loaded.write_bytes(Path(arguments[1]).read_bytes())  # launchd may leave the job stopped.
elif verb in ("enable", "print-disabled") or arguments == [f"gui/{os.getuid()}"]:
    pass
elif not loaded.exists():
    print("Could not find service", file=sys.stderr)
    sys.exit(113)
elif verb == "print":
    print(f"\tstate = running\n\tpid = {running()}" if running() else "\tstate = not running")
elif verb == "bootout":
    stop()
    loaded.unlink()
    busy.touch()
elif verb == "kickstart":
    if "-k" in arguments:
        stop()
    if not running():
        start()
else:
    sys.exit(f"Unrecognized subcommand: {verb}")
