"""The prompt with which `forestay resume --in` starts an editor. It holds no conversation."""

import re
from pathlib import Path

_OPENING = "Forestay: continue session "
_NAMED = re.compile(rf"[\"']?{_OPENING}([\w.-]+?)\. ")


def opening_prompt(session_id: str, tokens: int, file: Path) -> str:
    return (
        f"{_OPENING}{session_id}. Call context_resume with that session_id and budget_tokens="
        f"{tokens}, and read every page. Without that tool, read {file}. Then say in a few lines "
        "where the work stands and what you would do next, and wait for my answer."
    )


def resumed_session(text: str) -> str | None:
    """Return the session that such a prompt names."""
    return found[1] if (found := _NAMED.match(text)) else None
