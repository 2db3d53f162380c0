"""Each client: the settings that point it at the model, its command line, and its tools' names.

Nothing here mentions Forestay's server or approves its tools. That is left to `forestay setup`.
"""

import json

from tests.clients.lab import apis
from tests.clients.lab.apis import Call
from tests.clients.lab.script import Delegate, Say, Shell, Tool, Write


class Claude:
    api = apis.AnthropicMessages()

    def environment(self, model_url):
        return {
            "ANTHROPIC_BASE_URL": model_url,
            "ANTHROPIC_AUTH_TOKEN": "unused",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def files(self, model_url, project):
        return {".claude.json": {"hasCompletedOnboarding": True}}

    def command(self, prompt, resume):
        approvals = ["--permission-mode", "default", "--allowedTools", "Bash,Write"]
        return ["claude", "-p", prompt, *(["--continue"] if resume else []), *approvals]

    def fork(self, prompt, home):
        return [*self.command(prompt, resume=True), "--fork-session"]

    def call(self, step):
        match step:
            case Shell(command):
                return Call("Bash", {"command": command})
            case Write(path, content):
                return Call("Write", {"file_path": str(path), "content": content})
            case Delegate(task):
                how = {"subagent_type": "general-purpose", "run_in_background": False}
                return Call("Agent", {"description": "Help", "prompt": task} | how)
            case Tool(name, arguments):
                return Call(f"mcp__forestay__{name}", arguments)


class Codex:
    api = apis.OpenAIResponses()

    def environment(self, model_url):
        return {"SCRIPTED_KEY": "unused"}

    def files(self, model_url, project):
        config = f"""\
model_provider = "scripted"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false
analytics.enabled = false
# A script calls a tool at once, so wait for servers instead of starting after one second.
mcp_optional_startup_grace_ms = 0

[model_providers.scripted]
name = "scripted"
base_url = "{model_url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"

[projects."{project}"]
trust_level = "trusted"
"""
        return {".codex/config.toml": config}

    def command(self, prompt, resume):
        # A user reviews hooks once, in the TUI. This is Codex's own switch for automation.
        reviewed = "--dangerously-bypass-hook-trust"
        return ["codex", "exec", reviewed, *(["resume", "--last"] if resume else []), prompt]

    def fork(self, prompt, home):
        (rollout,) = home.glob(".codex/sessions/**/*.jsonl")
        session = json.loads(rollout.read_text().partition("\n")[0])["payload"]["id"]
        return [*self.command("fork", resume=False), session, prompt]

    def call(self, step):
        match step:
            case Shell(command):
                script = f"text(await tools.exec_command({json.dumps({'cmd': command})}))"
            case Write(path, content):
                lines = "".join(f"+{line}\n" for line in content.splitlines())
                patch = f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n"
                script = f"text(await tools.apply_patch({json.dumps(patch)}))"
            case Tool(name, arguments):
                call = f"tools.mcp__forestay__{name}({json.dumps(arguments)})"
                script = f"text((await {call}).content[0].text)"
        return Call("exec", script)


class Gemini:
    api = apis.GeminiContent()

    def environment(self, model_url):
        return {
            "GOOGLE_GEMINI_BASE_URL": model_url,
            "GEMINI_API_KEY": "unused",
            "GEMINI_CLI_NO_RELAUNCH": "1",
        }

    def files(self, model_url, project):
        settings = {
            "model": {"name": "gemini-2.5-pro"},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "tools": {"allowed": ["run_shell_command", "write_file"]},
        }
        return {
            ".gemini/settings.json": settings,
            ".gemini/trustedFolders.json": {str(project): "TRUST_FOLDER"},
        }

    def command(self, prompt, resume):
        return ["gemini", *(["--resume", "latest"] if resume else []), "-p", prompt]

    def call(self, step):
        match step:
            case Shell(command):
                return Call("run_shell_command", {"command": command})
            case Write(path, content):
                return Call("write_file", {"file_path": str(path), "content": content})
            case Tool(name, arguments):
                return Call(f"mcp_forestay_{name}", arguments)


class OpenCode:
    api = apis.OpenAIChat()

    def environment(self, model_url):
        features = ("AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH", "SHARE")
        offline = {"npm_config_offline": "true", "npm_config_fetch_retries": "0"}
        return {f"OPENCODE_DISABLE_{feature}": "1" for feature in features} | offline

    def files(self, model_url, project):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{model_url}/v1", "apiKey": "unused"},
            "models": {"model": {"limit": {"context": 200_000, "output": 8_000}}},
        }
        config = {"model": "scripted/model", "provider": {"scripted": provider}}
        return {".config/opencode/opencode.json": config}

    def command(self, prompt, resume):
        return ["opencode", "run", *(["--continue"] if resume else []), prompt]

    def fork(self, prompt, home):
        return [*self.command(prompt, resume=True), "--fork"]

    def call(self, step):
        match step:
            case Shell(command):
                return Call("bash", {"command": command, "description": "Run a command"})
            case Write(path, content):
                return Call("write", {"filePath": str(path), "content": content})
            case Delegate(task):
                how = {"subagent_type": "general"}
                return Call("task", {"description": "Help", "prompt": task} | how)
            case Tool(name, arguments):
                return Call(f"forestay_{name}", arguments)


class Copilot:
    api = apis.OpenAIChat(compaction_mark="<overview>")

    def environment(self, model_url):
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{model_url}/v1",
            "COPILOT_MODEL": "gpt-4.1",
        }

    def files(self, model_url, project):
        return {".copilot/settings.json": {"autoUpdate": False}}

    def command(self, prompt, resume):
        approvals = ["--allow-tool", "shell", "--allow-tool", "write", "--allow-all-paths"]
        return ["copilot", "-p", prompt, *(["--continue"] if resume else []), *approvals]

    def call(self, step):
        match step:
            case Shell(command):
                return Call("bash", {"command": command, "description": "Run a command"})
            case Write(path, content):
                return Call("create", {"path": str(path), "file_text": content})
            case Delegate(task):
                how = {"name": "help", "agent_type": "general-purpose", "mode": "sync"}
                return Call("task", {"description": "Help", "prompt": task} | how)
            case Tool(name, arguments):
                return Call(f"forestay-{name}", arguments)


class Qwen:
    api = apis.OpenAIChat(compaction_mark="<state_snapshot>")
    # It works out what a compaction saved from the tokens that the summarizer read.
    summary = Say("<state_snapshot>Some work was done.</state_snapshot>", fill_window=True)

    def environment(self, model_url):
        return {
            "OPENAI_BASE_URL": f"{model_url}/v1",
            "OPENAI_API_KEY": "unused",
            "OPENAI_MODEL": "scripted",
            "QWEN_CODE_NO_RELAUNCH": "1",
        }

    def files(self, model_url, project):
        settings = {
            "security": {"auth": {"selectedType": "openai"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
            "memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False},
            "model": {"generationConfig": {"contextWindowSize": 1_000_000}},
        }
        return {".qwen/settings.json": settings}

    def command(self, prompt, resume):
        approvals = ["--approval-mode", "auto-edit", "--allowed-tools", "run_shell_command"]
        return ["qwen", *approvals, *(["--continue"] if resume else []), "-p", prompt]

    def fork(self, prompt, home):
        return [*self.command(prompt, resume=True), "--fork-session"]

    def call(self, step):
        match step:
            case Shell(command):
                # On a busy machine, it can lose the output of a command that exits at once.
                return Call("run_shell_command", {"command": f"{command} && sleep 0.3"})
            case Write(path, content):
                return Call("write_file", {"file_path": str(path), "content": content})
            case Delegate(task):
                how = {"subagent_type": "general-purpose", "run_in_background": False}
                return Call("agent", {"description": "Help", "prompt": task} | how)
            case Tool(name, arguments):
                return Call(f"mcp__forestay__{name}", arguments)


CLIENTS = {
    "claude": Claude(),
    "codex": Codex(),
    "gemini": Gemini(),
    "opencode": OpenCode(),
    "copilot": Copilot(),
    "qwen": Qwen(),
}
