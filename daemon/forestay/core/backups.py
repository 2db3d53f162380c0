"""Makes consistent copies of the database, even while it is being written."""

import errno
import os
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from forestay.base.home import Home


def copy_database(home: Home, target: Path) -> None:
    """Copy the database. `target` appears whole and checked, or not at all."""
    draft = target.with_name(f".{target.name}.draft")
    draft.unlink(missing_ok=True)
    # Finding out by trying would fill the disk, and make other writes fail meanwhile.
    disk = shutil.disk_usage(target.parent)  # Some mounts report 0 for everything.
    if disk.total and disk.free < home.database.stat().st_size:
        raise OSError(errno.ENOSPC, "Not enough free space for a backup", str(target.parent))
    draft.touch(mode=0o600)
    try:
        with (
            closing(sqlite3.connect(f"{home.database.as_uri()}?mode=ro", uri=True)) as source,
            closing(sqlite3.connect(draft)) as copy,
        ):
            copy.execute("PRAGMA fullfsync = ON")
            source.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
            check_integrity(copy)
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def check_integrity(connection: sqlite3.Connection) -> None:
    (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        error = sqlite3.DatabaseError(verdict.splitlines()[-1])
        error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
        raise error


def make_automatic_backup(home: Home, reason: str, now: float, kept: int) -> Path:
    home.backups.mkdir(mode=0o700, exist_ok=True)
    remove_drafts(home)
    target = home.backups / f"{_stamp(now)}-{reason}.db"
    copy_database(home, target)
    # After the clock was set back, older backups would pass for the latest until it caught up.
    ahead = [backup for backup in automatic_backups(home) if _parts(backup)[0] > _stamp(now)]
    for age, backup in enumerate(reversed(ahead), 1):
        backup.rename(backup.with_name(f"{_stamp(now - age)}-{_parts(backup)[1]}"))
    others = [backup for backup in automatic_backups(home) if backup != target]
    for backup in others[: max(0, len(others) + 1 - kept)]:
        backup.unlink()
    return target


def remove_drafts(home: Home) -> None:
    """Delete the unfinished backups that a crash left, with their journals."""
    for draft in home.backups.glob(".*.draft*"):
        draft.unlink()


def automatic_backups(home: Home) -> list[Path]:
    """List the automatic backups, oldest first."""
    return sorted(home.backups.glob(f"{'[0-9]' * 8}T{'[0-9]' * 6}Z-*.db"))


def latest_backup_time(home: Home) -> float:
    """Tell when the latest backup was made, or 0 if there is none."""
    stamps = [_parts(backup)[0] for backup in automatic_backups(home)]
    return datetime.fromisoformat(stamps[-1]).timestamp() if stamps else 0


def _stamp(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y%m%dT%H%M%SZ}"


def _parts(backup: Path) -> list[str]:
    """Split a backup's name into its time stamp and the rest."""
    return backup.name.split("-", 1)
