"""One short conversation, as each client would write it."""

import html
import json

ASK, OUTPUT, ANSWER = "Round the tax per line. 发票 🧾", "1 failed: off by a cent", "It rounds now."
COMMAND, SUMMARY, THOUGHT = "make test", "Tax rounding is under way.", "Privately, I doubt it."
BRIEF = "<forestay>\nOur own brief\n</forestay>"
NOON = "2026-03-02T12:00:{:02}.000Z".format


def jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def write(path, content):
    """A list is written as lines, and anything else as one document."""
    path.parent.mkdir(parents=True, exist_ok=True)
    document = json.dumps(content, ensure_ascii=False, indent=1) + "\n"
    path.write_text(jsonl(content) if isinstance(content, list) else document, "utf-8")
    return path


def claude_record(uuid, role, content, **fields):
    message = {"role": role, "content": content}
    return {"type": role, "uuid": uuid, "sessionId": "s1", "message": message, **fields}


def claude_call(call_id, name, arguments, output, *, failed=False, **fields):
    use = {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
    result = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": failed}
    return [
        claude_record(f"use-{call_id}", "assistant", [use], **fields),
        claude_record(f"result-{call_id}", "user", [result], toolUseResult=output, **fields),
    ]


def claude(folder="/work/shop"):
    return [
        {"type": "queue-operation", "content": ASK},
        claude_record("u1", "user", ASK, cwd=folder, promptId="t1", timestamp=NOON(0)),
        {"type": "attachment", "attachment": {"type": "hook_additional_context", "content": BRIEF}},
        claude_record("a1", "assistant", [{"type": "thinking", "thinking": THOUGHT}]),
        *claude_call("c0", "mcp__forestay__get_current_focus", {}, "Our own result"),
        *claude_call("c1", "Bash", {"command": COMMAND}, OUTPUT, failed=True),
        claude_record("u2", "user", SUMMARY, isCompactSummary=True),
        claude_record("a2", "assistant", [{"type": "text", "text": ANSWER}]),
    ]


def codex_record(record_type, **payload):
    return {"timestamp": NOON(0), "type": record_type, "payload": payload}


def codex_message(role, text):
    content = [{"type": "input_text", "text": text}]
    return codex_record("response_item", type="message", role=role, content=content)


def codex_item(**item):
    return codex_record("event_msg", type="item_completed", item=item)


def codex():
    script = f"text(await tools.exec_command({{cmd: '{COMMAND}'}}))"
    return [
        codex_record("session_meta", id="s1", cwd="/work/shop"),
        codex_record("event_msg", type="task_started", turn_id="t1"),
        codex_message("developer", BRIEF),
        codex_message("user", "<environment_context>bash</environment_context>"),
        codex_message("user", ASK),
        codex_item(type="UserMessage", content=[{"type": "text", "text": ASK}]),
        codex_record("response_item", type="reasoning", summary=[{"text": THOUGHT}]),
        codex_record(
            "response_item", type="custom_tool_call", name="exec", call_id="x", input=script
        ),
        codex_item(type="McpToolCall", id="c0", server="forestay", tool="get_current_focus"),
        codex_item(
            type="CommandExecution",
            id="c1",
            command=["/bin/bash", "-lc", COMMAND],
            aggregated_output=OUTPUT,
            exit_code=2,
        ),
        codex_record("response_item", type="custom_tool_call_output", call_id="x", output=OUTPUT),
        codex_record("compacted", message=SUMMARY),
        codex_item(type="AgentMessage", content=[{"type": "Text", "text": ANSWER}]),
        codex_message("assistant", ANSWER),
    ]


def old_codex():
    arguments = json.dumps({"command": ["zsh", "-lc", COMMAND]})
    output = json.dumps({"output": OUTPUT, "metadata": {"exit_code": 2}})
    return [
        codex_record("session_meta", id="s1", cwd="/work/shop"),
        codex_message("user", ASK),
        codex_record("event_msg", type="user_message", message=ASK),
        codex_record("event_msg", type="agent_reasoning", text=THOUGHT),
        codex_record(
            "response_item", type="function_call", name="shell", call_id="c1", arguments=arguments
        ),
        codex_record("response_item", type="function_call_output", call_id="c1", output=output),
        codex_record("compacted", message=SUMMARY),
        codex_record("event_msg", type="agent_message", message=ANSWER),
        codex_message("assistant", ANSWER),
    ]


def gemini_message(second, kind, content, **fields):
    return {
        "id": f"m{second}",
        "timestamp": NOON(second),
        "type": kind,
        "content": content,
    } | fields


def gemini_call(status, output=None):
    result = [{"functionResponse": {"id": "c1", "response": {"output": output}}}] if output else []
    call = {"id": "c1", "name": "run_shell_command", "args": {"command": COMMAND}}
    calls = [call | {"status": status, "result": result}]
    return gemini_message(1, "gemini", "", thoughts=[{"description": THOUGHT}], toolCalls=calls)


GEMINI_HEADER = {"sessionId": "s1", "projectHash": "0f", "startTime": NOON(0)}
GEMINI_TOUCH = {"$set": {"lastUpdated": NOON(9)}}


def gemini():
    injected = f"<hook_context>{BRIEF}</hook_context>"
    output = f"<untrusted_context>\n{OUTPUT}\nExit Code: 2\n</untrusted_context>\n\n{injected}"
    return [
        GEMINI_HEADER,
        gemini_message(0, "user", [{"text": f"{injected}\n\n{ASK}"}, {"text": injected}]),
        GEMINI_TOUCH,
        gemini_call("scheduled"),
        gemini_call("success", output),
        gemini_message(2, "user", [{"functionResponse": {"response": {"output": output}}}]),
        GEMINI_TOUCH,
        gemini_message(3, "user", [{"text": SUMMARY}]),
        gemini_message(3, "gemini", "Got it. Thanks for the additional context!", id="k1"),
        gemini_message(3, "user", [{"text": ASK}], id="k2"),
        {"$patch": {"removeIds": ["m0"]}},
        gemini_message(5, "gemini", ANSWER),
        GEMINI_TOUCH,
    ]


def old_gemini():
    messages = [
        gemini_message(0, "user", ASK),
        gemini_call("error", OUTPUT),
        gemini_message(2, "info", "Update available"),
        gemini_message(3, "gemini", ANSWER),
    ]
    return {"messages": messages} | GEMINI_HEADER


def opencode():
    def message(number, role, *parts, **info):
        time = {"created": 1_772_452_800_000 + number}
        return {"info": {"id": f"msg{number}", "role": role, "time": time, **info}, "parts": parts}

    run = {"status": "completed", "input": {"command": COMMAND}, "output": OUTPUT}
    call = {"type": "tool", "tool": "bash", "callID": "c1"}
    return {
        "info": {"id": "ses_1", "directory": "/work/shop"},
        "messages": [
            message(0, "user", {"type": "text", "text": ASK}),
            message(1, "assistant", {"type": "reasoning", "text": THOUGHT}),
            message(2, "assistant", call | {"state": run | {"metadata": {"exit": 2}}}),
            message(3, "user", {"type": "compaction"}),
            message(4, "assistant", {"type": "text", "text": SUMMARY}, summary=True),
            message(5, "user", {"type": "text", "text": "Go on", "synthetic": True}),
            message(6, "assistant", {"type": "text", "text": ANSWER}),
        ],
    }


def chat():
    function = {"name": "bash", "arguments": json.dumps({"command": COMMAND})}
    return {
        "messages": [
            {"role": "system", "content": "You are an agent."},
            {"role": "user", "content": ASK},
            {
                "role": "assistant",
                "content": None,
                "tool_calls": [{"id": "c1", "function": function}],
            },
            {
                "role": "tool",
                "tool_call_id": "c1",
                "content": f"<returncode>2</returncode>{OUTPUT}",
            },
            {"role": "assistant", "content": f"<think>{THOUGHT}</think>{ANSWER}"},
        ]
    }


def logged(kind, number, **data):
    return {"type": kind, "data": data, "id": f"e{number}", "timestamp": NOON(number)}


def copilot_call(number, tool, arguments, output, **more):
    request = {"toolCallId": f"c{number}", "name": tool, "arguments": arguments}
    done = {"toolCallId": f"c{number}", "success": True, "result": {"content": output}} | more
    return [
        logged("assistant.message", number, content="", toolRequests=[request]),
        logged("tool.execution_complete", number + 1, **done),
    ]


def copilot(folder="/work/shop"):
    added = f'\n\nTool "bash" succeeded. Additional guidance from postToolUse hooks:\n{BRIEF}'
    output = f"{OUTPUT}\n<shellId: 0 completed with exit code 1>{added}"
    return [
        logged("session.start", 0, sessionId="s1", context={"cwd": folder}),
        logged("system.message", 1, content="You are an agent."),
        logged("user.message", 2, content=ASK, transformedContent=f"{BRIEF}{ASK}"),
        *copilot_call(3, "forestay-get_current_focus", {}, "Our own result"),
        *copilot_call(5, "bash", {"command": COMMAND}, output),
        logged("session.compaction_complete", 7, success=True, summaryContent=SUMMARY),
        logged("assistant.message", 8, content=ANSWER, reasoningText=THOUGHT),
    ]


def qwen_record(uuid, kind, *parts, parent=None, **fields):
    said = {"message": {"parts": list(parts)}} if parts else {}
    return {"uuid": uuid, "parentUuid": parent, "sessionId": "s1", "type": kind} | said | fields


def qwen_call(call_id, tool, arguments, **response):
    made = {"id": call_id, "name": tool, "args": arguments}
    answered = {"id": call_id, "name": tool, "response": response}
    return [
        qwen_record(f"use-{call_id}", "assistant", {"functionCall": made}),
        qwen_record(f"result-{call_id}", "tool_result", {"functionResponse": answered}),
    ]


def qwen(folder="/work/shop"):
    escaped, tag = html.escape(BRIEF), "qwen:user-prompt-submit-context"
    error = (
        f"Command: {COMMAND}\nDirectory: (root)\nOutput: {OUTPUT}\nError: (none)\nExit Code: 1\n"
        f"Signal: (none)\nProcess Group PGID: (none)\n\n{escaped}"
    )
    history = {"compressedHistory": [{"role": "user", "parts": [{"text": SUMMARY}]}]}
    own = {"name": "mcp__forestay__get_current_focus", "arguments": {}}
    return [
        qwen_record("s0", "system", subtype="session_model", systemPayload={}, cwd=folder),
        qwen_record("u1", "user", {"text": ASK}, {"text": f"<{tag}>{escaped}</{tag}>"}),
        *qwen_call("c0", "tool_call", own, output="Our own result"),
        *qwen_call("c1", "run_shell_command", {"command": COMMAND}, error=error),
        qwen_record("s1", "system", subtype="chat_compression", systemPayload=history),
        qwen_record("a1", "assistant", {"text": THOUGHT, "thought": True}, {"text": ANSWER}),
    ]


def vscode_log():
    request = {"toolCallId": "c1", "name": "run_in_terminal"}
    request["arguments"] = json.dumps({"command": COMMAND})
    done = {"toolCallId": "c1", "success": False, "result": {"content": OUTPUT}}
    return [
        logged("session.start", 0, sessionId="s1", vscodeVersion="1.130.0"),
        logged("user.message", 1, content=ASK),
        logged("assistant.message", 2, content="", toolRequests=[request]),
        logged("tool.execution_complete", 3, **done),
        logged("assistant.message", 4, content=ANSWER, toolRequests=[]),
    ]


def vscode_changes():
    """The same session as VS Code saves it, after a request that was taken back."""
    call = {"id": "c1__vscode-7", "name": "run_in_terminal"}
    call["arguments"] = json.dumps({"command": COMMAND})
    tree = {"node": {"children": [{"text": OUTPUT, "lineBreakBefore": True}]}}
    about = {
        "toolCallRounds": [{"response": "", "toolCalls": [call]}, {"response": ANSWER}],
        "toolCallResults": {call["id"]: {"content": [{"value": tree}]}},
    }
    return [
        {"kind": 0, "v": {"version": 3, "sessionId": "s1", "requests": []}},
        {"kind": 2, "k": ["requests"], "v": [{"message": {"text": "Taken back"}}]},
        {"kind": 2, "k": ["requests"], "i": 0, "v": [{"message": {"text": ASK}}]},
        {"kind": 1, "k": ["requests", 0, "result"], "v": {"metadata": about}},
    ]


def cursor():
    def line(role, *content):
        return {"role": role, "message": {"content": list(content)}}

    query = f"<timestamp>Monday</timestamp>\n<user_query>\n{ASK}\n</user_query>"
    return [
        line("user", {"type": "text", "text": "<rules>Be brief.</rules>"}),
        line("user", {"type": "text", "text": query}),
        line("assistant", {"type": "tool_use", "name": "Shell", "input": {"command": COMMAND}}),
        line("assistant", {"type": "text", "text": f"{ANSWER}\n\n[REDACTED]"}),
        {"type": "turn_ended", "status": "success"},
    ]


WITH_SUMMARY = (claude, codex, old_codex, gemini, opencode, copilot, qwen)
LINES = (claude, codex, old_codex, gemini, copilot, qwen)
ALL = (*WITH_SUMMARY, old_gemini, chat, vscode_log)

SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "glued": lambda text: text.replace("\n", "").encode(),
}

_ODD_SCALARS = [None, True, -1, 1e308, 10**30, "", "user", "\ud800", "\0"]
_ODD_VALUES = [*_ODD_SCALARS, [], [[]], [{}], {}, {"": 1}]


def mutated(value, rng, rate=0.04):
    """A copy in which some values have another type, and some keys are missing."""
    if rng.random() < rate:
        return rng.choice(_ODD_VALUES)
    if isinstance(value, dict):
        return {k: mutated(v, rng, rate) for k, v in value.items() if rng.random() > rate / 2}
    return [mutated(v, rng, rate) for v in value] if isinstance(value, list | tuple) else value
