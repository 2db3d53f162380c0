"""Tell whether the editor that ran a hook is still alive."""

from contextlib import suppress
from pathlib import Path

import psutil

_SHELLS = frozenset({"sh", "dash", "bash", "zsh", "fish", "ksh", "busybox"})


def editor_of(hook_pid: int, client: str) -> str:
    """Name the hook's nearest ancestor that is not a shell, if that is the client."""
    with suppress(psutil.Error):
        process = psutil.Process(hook_pid).parent()
        while process and process.name() in _SHELLS:
            process = process.parent()
        if process and _is_client(process, client):
            return f"{process.pid}@{_start(process):.2f}"
    return ""


def _is_client(process: psutil.Process, client: str) -> bool:
    """Qwen Code's command only starts a second Node, whose script has another name."""
    parent = process.parent() if _program(process) == "cli" else None
    return _program(parent or process) == client


def has_died(editor: str) -> bool:
    """Tell whether that process is gone. Its start tells it from a later one with the same id."""
    pid, _, started = editor.partition("@")
    if not started:
        return False
    try:
        process = psutil.Process(int(pid))
        return abs(_start(process) - float(started)) > 1 or process.status() == psutil.STATUS_ZOMBIE
    except psutil.Error:
        return True


def _start(process: psutil.Process) -> float:
    """Count from the boot, which setting the clock does not change."""
    return process.create_time() - psutil.boot_time()


def _program(process: psutil.Process) -> str:
    """Name its program, or the script that Node runs."""
    program, *rest = [Path(w).name for w in process.cmdline() if not w.startswith("-")] or [""]
    return (rest[0] if program == "node" and rest else program).lstrip(".").partition(".")[0]
