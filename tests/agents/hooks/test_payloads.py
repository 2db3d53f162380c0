import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forestay.agents.hooks import payloads, replies
from forestay.agents.hooks.model import Reply
from forestay.agents.hooks.shrinking import fitted
from forestay.agents.known import EDITORS, HOOKED
from forestay.base.errors import ForestayError
from forestay.base.limits import INJECTION_CHARS
from tests.agents.hooks.strategies import any_payload, any_text
from tests.harness.editors import Payloads, text_of

KEY = "sk-" + "ant-" + "a1B2c3D4e5" * 4


def parse(client, payload):
    data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    return payloads.parse(client, payloads.decode(data), "1-1")


@pytest.mark.parametrize("client", HOOKED)
def test_every_installed_event_is_understood(client):
    for name in EDITORS[client].events:
        fields = {"hook_event_name": name, "session_id": "s", "trigger": "manual"}
        fields |= {"prompt": "Go", "agent_id": "" if name == "Stop" else "a"}
        assert parse(client, fields).name == name


@pytest.mark.parametrize(
    ("client", "tool", "fields", "expected"),
    [
        ("claude", "Bash", {"tool_response": {"stdout": "a", "stderr": "b"}}, ("a\nb", False)),
        ("claude", "Read", {"tool_response": {"file": {"content": "a", "x": "b"}}}, ("a", False)),
        ("claude", "Read", {"tool_response": {"file": {"base64": "QUJD"}}}, ("", False)),
        ("claude", "Edit", {"tool_response": {"originalFile": "all"}}, ("Updated f", False)),
        ("claude", "mcp__x__y", {"tool_response": [{"type": "text", "text": "a"}]}, ("a", False)),
        ("claude", "Bash", {"hook_event_name": "PostToolUseFailure", "error": "a"}, ("a", True)),
        ("codex", "Bash", {"tool_response": "a"}, ("a", False)),
        ("codex", "mcp__x__y", {"tool_response": {"content": "a", "isError": True}}, ("a", True)),
        ("gemini", "read_file", {"tool_response": {"error": {"message": "a"}}}, ("a", True)),
        (
            "gemini",
            "run_shell_command",
            {"tool_response": {"llmContent": "Exit Code: 2", "returnDisplay": "b"}},
            ("Exit Code: 2", True),
        ),
        (
            "opencode",
            "bash",
            {"tool_response": {"content": "a"}, "exit_code": 2},
            ("Exit code 2\na", True),
        ),
    ],
)
def test_a_result_is_what_the_model_read(client, tool, fields, expected):
    payload = Payloads(client, "/shop").after(tool, {"file_path": "f"}) | fields
    _, result = parse(client, payload).events
    assert (result.text, result.failed) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_the_encoding_makes_no_difference(encoding):
    payload = Payloads("claude", "/shop").prompt("café 店 🦀")
    text = json.dumps(payload, ensure_ascii=False, indent=1).replace("\n", "\r\n")
    assert parse("claude", text.encode(encoding)) == parse("claude", payload)


@pytest.mark.parametrize(
    ("client", "payload", "cause"),
    [
        ("claude", b"{", "is not JSON"),
        ("claude", b"[]", "is not a JSON object"),
        ("claude", {"session_id": "s"}, "has no `hook_event_name`"),
        ("claude", {"hook_event_name": "Stop", "session_id": 7}, "has no `session_id`"),
        ("emacs", {}, "Use one of: claude"),
    ],
)
def test_a_bad_payload_is_refused_with_its_cause(client, payload, cause):
    with pytest.raises(ForestayError, match=cause):
        parse(client, payload)


def test_cursors_payload_for_claudes_hooks_names_its_workspace():
    fields = {"hook_event_name": "sessionStart", "conversation_id": "c", "cwd": ""}
    hook = parse("claude", fields | {"cursor_version": "3", "workspace_roots": ["/shop"]})
    assert (hook.moment, hook.session.id, hook.folder) == ("start", "c", "/shop")


def test_an_event_of_a_later_version_is_ignored():
    assert parse("claude", {"hook_event_name": "SomethingNew"}) is None


@given(st.binary(max_size=200))
def test_any_bytes_are_read_or_refused(data):
    try:
        assert isinstance(payloads.decode(data), dict)
    except ForestayError as error:
        assert error.code == "invalid"


@given(st.sampled_from(HOOKED), any_payload)
def test_any_values_give_storable_text(client, payload):
    hook = parse(client, payload)
    for event in hook.events if hook else ():
        assert event.text.encode().decode() == event.text


@given(any_text, st.integers(1, 4000))
def test_a_reply_is_valid_text_within_the_limit(text, times):
    hook = parse("claude", Payloads("claude", "/shop").start())
    told = text_of(replies.render(hook, Reply(f"x{text}</forestay>" * times)).decode())
    assert len(told.encode()) <= INJECTION_CHARS
    assert told.count("</forestay>") == 1


@pytest.mark.parametrize("offset", range(-30, 30, 10))
def test_shrinking_leaves_no_piece_of_a_secret(offset):
    padding = "\n" * (128_000 + offset - len(KEY) // 2)
    text = f"{padding}{KEY}{' ' * 300_000}{KEY}{padding}"
    assert b"a1B2" not in fitted({"prompt": text}, 600_000)


def test_many_small_values_are_shrunk_too():
    fields = {"session_id": "s", "tool_response": [{"line": "x" * 100}] * 50_000}
    smaller = fitted(fields, 100_000)
    assert len(smaller) <= 100_000
    assert json.loads(smaller)["session_id"] == "s"
