"""The one list of editors."""

from forestay.agents.claude import Claude
from forestay.agents.claude_desktop import ClaudeDesktop
from forestay.agents.codex import Codex
from forestay.agents.copilot import Copilot
from forestay.agents.cursor import Cursor
from forestay.agents.editor import Editor
from forestay.agents.gemini import Gemini
from forestay.agents.opencode import OpenCode
from forestay.agents.qwen import Qwen
from forestay.agents.vscode import VSCode

EDITORS: dict[str, Editor] = {
    editor.name: editor
    for editor in (
        Claude(),
        Codex(),
        Gemini(),
        OpenCode(),
        Copilot(),
        Qwen(),
        Cursor(),
        VSCode(),
        ClaudeDesktop(),
    )
}
HOOKED = tuple(name for name, editor in EDITORS.items() if editor.events)
_USUAL = Editor()


def editor_of(client: str) -> Editor:
    """Return the editor of that name. Any other client has the usual traits."""
    return EDITORS.get(client, _USUAL)
