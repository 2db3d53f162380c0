import json

import pytest

from forestay.agents.events import ENV_FILE_WITHHELD, AgentSession, Event, storable
from forestay.agents.transcripts.chat import Chat
from forestay.shell.files import FileChange

tool_call, user_turn = Chat.tools.call, Chat.notices.user_turn

PATCH = """*** Begin Patch
*** Update File: tax.py
@@
 def rate():
-    return 19
+    return 21
*** Add File: notes.md
+Rates
*** Delete File: old.py
*** Update File: a.py
*** Move to: b.py
*** End Patch"""


def stored(kind, call, text=""):
    session = AgentSession("claude", "s")
    return storable(Event(session, "hook", "key", kind, text, call=call))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("Edit", {"file_path": "tax.py", "old_string": "19", "new_string": "21"}),
        ("replace", {"file_path": "tax.py", "old_string": "19", "new_string": "21"}),
        ("edit", {"filePath": "tax.py", "oldString": "19", "newString": "21"}),
        ("MultiEdit", {"file_path": "tax.py", "edits": [{"old_string": "19", "new_string": "21"}]}),
        (
            "str_replace_editor",
            {"command": "str_replace", "path": "tax.py", "old_str": "19", "new_str": "21"},
        ),
    ],
)
def test_an_edit_reads_the_same_from_every_client(name, arguments):
    call = tool_call(name, arguments)
    assert (call.action, call.paths, call.removed, call.added) == ("edit", ("tax.py",), "19", "21")


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("Bash", {"command": "make 'a b'"}),
        ("run_shell_command", {"command": "make 'a b'"}),
        ("exec_command", '{"cmd": "make \'a b\'"}'),
        ("shell", {"command": ["bash", "-lc", "make 'a b'"]}),
        ("shell", {"command": ["make", "a b"]}),
    ],
)
def test_a_command_reads_the_same_from_every_client(name, arguments):
    call = tool_call(name, arguments)
    assert (call.action, call.command, call.text) == ("shell", "make 'a b'", "make 'a b'")


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("apply_patch", PATCH),
        ("apply_patch", {"command": PATCH}),
        ("apply_patch", {"patchText": PATCH}),
        ("Bash", {"command": f"apply_patch <<'EOF'\n{PATCH}\nEOF"}),
    ],
)
def test_a_patch_gives_each_files_change(name, arguments):
    assert tool_call(name, arguments).changes == (
        FileChange("tax.py", "update", "def rate():\n    return 21", "def rate():\n    return 19"),
        FileChange("notes.md", "add", "Rates"),
        FileChange("old.py", "delete"),
        FileChange("a.py", "delete"),
        FileChange("b.py", "add"),
    )


def test_arguments_are_verbatim_text():
    source = 'def greet():\n\tprint("héllo\\n")\n'
    call = tool_call("Write", json.dumps({"file_path": "a.py", "content": source}))
    assert call.text == f"a.py\n{source}"


@pytest.mark.parametrize(
    "name", ["mcp__forestay__add_rule", "mcp_forestay_add_rule", "forestay_add_rule"]
)
def test_our_own_tools_are_not_captured(name):
    call = tool_call(name, {})
    assert call.forestay_tool == "add_rule"
    assert stored("result", call, "{}") is None


def test_our_own_commands_are_not_captured():
    assert stored("result", tool_call("Bash", {"command": "forestay brief"}), "x") is None
    assert stored("result", tool_call("Bash", {"command": "forestay brief; make"}), "x")


@pytest.mark.parametrize(
    ("name", "arguments", "withheld"),
    [
        ("Read", {"file_path": "/shop/.env"}, True),
        ("read_file", {"file_path": ".env.production"}, True),
        ("Grep", {"pattern": "HOST", "path": "deploy/prod.env"}, True),
        ("Bash", {"command": "cd api && cat ./.env | sort"}, True),
        ("Bash", {"command": "bash -c 'sort < .env'"}, True),
        ("Bash", {"command": "git show HEAD:.env"}, True),
        ("Bash", {"command": "docker exec api cat /app/.env"}, True),
        ("Bash", {"command": "ssh web 'tail -n 3 app/.env'"}, True),
        ("Bash", {"command": "find . -name .env | xargs cat"}, True),
        ("Bash", {"command": 'for f in .env*; do cat "$f"; done'}, True),
        ("Bash", {"command": "docker compose --env-file .env up | tail -20"}, False),
        ("Bash", {"command": "grep -n .env .gitignore"}, False),
        ("Bash", {"command": "git commit -m 'Never cat .env'"}, False),
        ("Read", {"file_path": ".env.example"}, False),
        ("Bash", {"command": "grep -r process.env src"}, False),
        ("Bash", {"command": "source .env && make test | tail"}, False),
    ],
)
def test_what_a_env_file_holds_is_not_stored(name, arguments, withheld):
    result = stored("result", tool_call(name, arguments), "the output")
    assert result.text == (ENV_FILE_WITHHELD if withheld else "the output")


@pytest.mark.parametrize(
    ("name", "arguments", "output"),
    [
        ("Bash", {"command": "python -c \"print(open('.env').read())\""}, "HOST={}\nok"),
        ("Bash", {"command": "source .env && env"}, "HOST={}"),
        ("Bash", {"command": "git diff"}, "--- a/.env\n+++ b/.env\n@@ -0,0 +1 @@\n+HOST={}"),
        ("Bash", {"command": "head .*"}, "==> .env <==\nexport HOST={}"),
        ("Grep", {"pattern": "HOST", "glob": ".env*"}, "2:HOST={}"),
        ("read_many_files", {"include": ["*"]}, "--- /a/.env ---\nHOST={}\n--- b.py ---\nX = 1"),
    ],
)
def test_values_of_a_env_file_among_other_output_are_not_stored(name, arguments, output):
    result = stored("result", tool_call(name, arguments), output.format("inner.example"))
    assert result.text == output.format("[redacted]")


def test_variables_from_elsewhere_are_stored():
    assert stored("result", tool_call("Read", {"path": ".env.example"}), "A=1").text == "A=1"


def test_a_secret_is_known_by_its_field_though_names_are_not_stored():
    headers = {"Authorization": "Basic " + "YXBwOnNlc2FtZQ==", "X-Api-Key": "abcdefghijkl"}
    arguments = {"user": "app", "password": "sesame", "key": "Enter", "headers": headers}
    event = stored("call", tool_call("mcp__db__connect", arguments))
    assert event.text.split("\n") == [
        "app",
        "[redacted]",
        "Enter",
        "Basic [redacted]",
        "[redacted]",
    ]


def test_a_failing_command_that_printed_a_env_file_is_withheld_too():
    call = tool_call("Bash", {"command": "cat .env missing"})
    event = Event(AgentSession("claude", "s"), "hook", "k", "result", "A=b", call=call, failed=True)
    assert storable(event).text == ENV_FILE_WITHHELD


def test_lines_of_a_env_file_in_search_results_are_not_stored():
    found = "app.py:3:HOST = 1\n./api/.env:2:HOST=inner.example\n.env.example:1:HOST=x"
    result = stored("result", tool_call("Bash", {"command": "grep -rn HOST ."}), found)
    assert result.text == found.replace("inner.example", "[redacted]")


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("Write", {"file_path": ".env", "content": "HOST=inner.example"}),
        ("apply_patch", "*** Begin Patch\n*** Add File: .env\n+HOST=inner.example\n*** End Patch"),
        ("Bash", {"command": "echo 'HOST=inner.example' >> .env"}),
        ("Bash", {"command": "echo HOST=inner.example | tee --append .env"}),
        ("Bash", {"command": "sed -i 's/^HOST=.*/HOST=inner.example/' .env"}),
        ("Bash", {"command": "ssh web 'echo HOST=inner.example >> .env'"}),
        ("Bash", {"command": "cat > .env <<EOF\nHOST=inner.example\nEOF"}),
    ],
)
def test_what_is_written_to_a_env_file_is_not_stored(name, arguments):
    event = stored("call", tool_call(name, arguments))
    assert ".env" in event.text
    assert "inner.example" not in repr(event)


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("<div> is misaligned", ("prompt", "<div> is misaligned")),
        ("<hook_context>brief</hook_context>\n\nFix it", ("prompt", "Fix it")),
        ("Fix it\n<system-reminder>Be brief</system-reminder>", ("prompt", "Fix it")),
        (
            "<command-message>x</command-message>\n<command-name>/review</command-name>\n"
            "<command-args>the tax code</command-args>",
            ("prompt", "/review the tax code"),
        ),
        ("/compact keep the plan", ("notice", "/compact keep the plan")),
        ("Stop hook feedback:\nRun tests", ("notice", "Stop hook feedback:\nRun tests")),
        ("<task-notification>ok", ("notice", "<task-notification>ok")),
        ("[Request interrupted by user]", ("notice", "[Request interrupted by user]")),
        ("# AGENTS.md instructions for /shop\n\nBe brief", ("notice", "")),
    ],
)
def test_only_what_a_person_typed_is_a_prompt(raw, expected):
    assert user_turn(raw)[:2] == expected
