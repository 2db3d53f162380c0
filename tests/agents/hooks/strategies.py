"""Payloads with the keys that clients use, and any values at all."""

from hypothesis import strategies as st

from forestay.agents.known import EDITORS

_INNER_KEYS = [
    "command",
    "file_path",
    "content",
    "old_string",
    "new_string",
    "edits",
    "stdout",
    "file",
    "llmContent",
    "error",
    "isError",
    "structuredPatch",
    "type",
    "text",
    "workdir",
    "text_result_for_llm",
    "todoList",
    "todos",
    "task",
    "files",
    "replacements",
]
_OUTER_KEYS = [
    "prompt",
    "tool_input",
    "tool_response",
    "tool_use_id",
    "error",
    "exit_code",
    "agent_id",
    "agent_type",
    "source",
    "trigger",
    "last_assistant_message",
    "prompt_response",
    "compact_summary",
    "turn_id",
    "tool_result",
    "tool_output",
    "workspace_roots",
    "parent_agent_id",
    "command",
    "transcript_path",
]
_TELLING = [
    "",
    "compact",
    "manual",
    "\0",
    "\ud83d",
    "<summary>",
    "<private>",
    "rm a",
    "/",
    "[dead]",
]
_TOOLS = ["Bash", "Edit", "Write", "apply_patch", "TodoWrite", "mcp__forestay__add_rule", ""]

any_text = st.text(st.characters(), max_size=12) | st.sampled_from(_TELLING)
_any_value = st.recursive(
    any_text | st.none() | st.booleans() | st.integers() | st.floats(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(_INNER_KEYS), inner, max_size=4)
    ),
    max_leaves=6,
)
any_payload = st.builds(
    lambda rest, **known: rest | known,
    st.dictionaries(st.sampled_from(_OUTER_KEYS), any_text | _any_value, max_size=6),
    hook_event_name=st.sampled_from(
        sorted({name for each in EDITORS.values() for name in each.events})
    ),
    session_id=st.sampled_from(["one", "two\0", "\ud83d"]),
    tool_name=st.sampled_from(_TOOLS),
)
