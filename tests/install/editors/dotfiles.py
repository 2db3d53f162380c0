"""A user's own settings for every editor."""

from forestay.install.files.jsonc_syntax import parse

OWN_HOOKS = '"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "say hi"}]}]}'

DOTFILES = {
    ".claude.json": '{\n  "numStartups": 7,\n  "mcpServers": {}\n}',
    ".claude/settings.json": (
        f'{{\n\t"permissions": {{\n\t\t"allow": ["Bash(ls)"]\n\t}},\n\t{OWN_HOOKS}\n}}\n'
    ),
    ".codex/config.toml": '# Mine\nmodel = "o"\n\n[mcp_servers.docs]\ncommand = "docs"  # local\n',
    ".codex/hooks.json": f"{{{OWN_HOOKS}}}\n",
    ".gemini/settings.json": f'{{\n    // Café\n    "theme": "dark",\n    {OWN_HOOKS}\n}}\n',
    ".config/opencode/opencode.jsonc": '{\n  /* Mine */\n  "permission": "ask",\n}\n',
    ".copilot/mcp-config.json": '{"mcpServers": {"docs": {"command": "docs"}}}',
    ".qwen/settings.json": f'{{\n  "$version": 4,\n  {OWN_HOOKS}\n}}\n',
    ".cursor/hooks.json": '{\n  "version": 1,\n  "hooks": {"stop": [{"command": "say done"}]}\n}\n',
    ".cursor/mcp.json": '{\n  "mcpServers": {\n    "docs": {"command": "docs"}\n  }\n}\n',
    ".cursor/permissions.json": '{\n  "mcpAllowlist": [\n    "docs:*"\n  ]\n}\n',
    ".config/Code/User/mcp.json": '{\n\t"servers": {\n\t\t// None yet\n\t},\n\t"inputs": [],\n}',
    ".config/Claude/claude_desktop_config.json": "",
}


def write_files(folder, files, encode=str.encode):
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode(text))


def snapshot(folder):
    """Every path below a folder, with its mode and its bytes."""
    return {
        path: (path.lstat().st_mode, path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
    }


def read_json(path):
    return parse(path.read_text()).value
