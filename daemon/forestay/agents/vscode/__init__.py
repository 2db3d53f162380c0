"""VS Code."""

from forestay.agents.editor import Editor
from forestay.agents.tools import Tools


class VSCode(Editor):
    name = "vscode"
    title = "VS Code"
    tools = Tools({"run_in_terminal": "shell"})
