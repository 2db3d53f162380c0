"""Claude Desktop, which has no hooks and no transcripts."""

from forestay.agents.editor import Editor


class ClaudeDesktop(Editor):
    name = "claude-desktop"
    title = "Claude Desktop"
