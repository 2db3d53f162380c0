"""The four model APIs, as far as the clients use them: reading a request, streaming a reply."""

import json
from dataclasses import dataclass
from typing import Any

from tests.clients.lab.script import Request, strings


@dataclass
class Call:
    """A call of one of the client's own tools. Codex's `exec` takes source text."""

    name: str
    arguments: dict[str, Any] | str


@dataclass
class Reply:
    id: int
    content: str | Call
    tokens: int


def _text(value):
    """The text of a tool result, which may be a list of blocks."""
    if isinstance(value, list):
        return "\n".join(block.get("text", "") for block in value)
    return "\n".join(strings(value))


def _stream(events, named=False):
    return "".join(
        (f"event: {event['type']}\n" if named else "") + f"data: {json.dumps(event)}\n\n"
        for event in events
    )


class AnthropicMessages:
    route = "/messages"

    def read(self, body):
        messages = [message for message in body["messages"] if message["role"] != "system"]
        blocks = [b for m in messages if isinstance(m["content"], list) for b in m["content"]]
        results = [_text(block["content"]) for block in blocks if block["type"] == "tool_result"]
        if "create a detailed summary" in json.dumps(messages[-1]):
            return Request("compaction", body, results)
        return Request("turn" if body.get("tools") else "aside", body, results)

    def stream(self, reply):
        if isinstance(call := reply.content, Call):
            block = {"type": "tool_use", "id": f"toolu_{reply.id}", "name": call.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
        else:
            block = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": reply.content}
        message = {
            "id": f"msg_{reply.id}",
            "type": "message",
            "role": "assistant",
            "model": "scripted",
            "content": [],
            "usage": {"input_tokens": reply.tokens, "output_tokens": 1},
        }
        stop = {"stop_reason": "tool_use" if isinstance(call, Call) else "end_turn"}
        events = [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 1}},
            {"type": "message_stop"},
        ]
        return _stream(events, named=True)


class OpenAIResponses:
    route = "/responses"

    def read(self, body):
        items = body["input"]
        results = [_text(item["output"]) for item in items if "output" in item]
        if "CONTEXT CHECKPOINT COMPACTION" in json.dumps(items[-1]):
            return Request("compaction", body, results)
        return Request("aside" if (body.get("text") or {}).get("format") else "turn", body, results)

    def stream(self, reply):
        if isinstance(call := reply.content, Call):
            item = {"type": "custom_tool_call", "name": call.name, "input": call.arguments}
            item["call_id"] = f"call_{reply.id}"
        else:
            item = {"type": "message", "id": f"msg_{reply.id}", "role": "assistant"}
            item["content"] = [{"type": "output_text", "text": reply.content}]
        response = {"id": f"resp_{reply.id}"}
        usage = {"input_tokens": reply.tokens, "output_tokens": 1, "total_tokens": reply.tokens + 1}
        events = [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "output_index": 0, "item": item},
            {"type": "response.completed", "response": response | {"usage": usage}},
        ]
        return _stream(events, named=True)


@dataclass
class OpenAIChat:
    compaction_mark: str = ""  # in the request for a summary, where that is offered tools too
    route = "/chat/completions"

    def read(self, body):
        messages = body["messages"]
        results = [_text(message["content"]) for message in messages if message["role"] == "tool"]
        if self.compaction_mark:
            if self.compaction_mark in json.dumps([messages[0], messages[-1]]):
                return Request("compaction", body, results)
            return Request("turn" if body.get("tools") else "aside", body, results)
        if body.get("tools"):
            return Request("turn", body, results)
        names_session = "title" in _text(messages[0]["content"])[:300].lower()
        return Request("aside" if names_session else "compaction", body, results)

    def stream(self, reply):
        if isinstance(call := reply.content, Call):
            function = {"name": call.name, "arguments": json.dumps(call.arguments)}
            tool_call = {"index": 0, "id": f"call_{reply.id}", "type": "function"}
            delta, stop = {"tool_calls": [tool_call | {"function": function}]}, "tool_calls"
        else:
            delta, stop = {"content": reply.content}, "stop"
        chunk = {"id": f"chat_{reply.id}", "object": "chat.completion.chunk", "model": "scripted"}
        usage = {"prompt_tokens": reply.tokens, "completion_tokens": 1}
        events = [
            chunk | {"choices": [{"index": 0, "delta": {"role": "assistant"} | delta}]},
            chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": stop}], "usage": usage},
        ]
        return _stream(events) + "data: [DONE]\n\n"


class GeminiContent:
    route = "enerateContent"  # streamGenerateContent and generateContent

    def read(self, body):
        parts = [part for content in body["contents"] for part in content["parts"]]
        results = [
            _text(p["functionResponse"]["response"]) for p in parts if "functionResponse" in p
        ]
        if body.get("tools"):
            return Request("turn", body, results)
        summarises = "state_snapshot" in json.dumps(body.get("systemInstruction"))
        return Request("compaction" if summarises else "aside", body, results)

    def whole(self, reply):
        if isinstance(call := reply.content, Call):
            part = {"functionCall": {"name": call.name, "args": call.arguments}}
        else:
            part = {"text": reply.content}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        usage = {"promptTokenCount": reply.tokens, "totalTokenCount": reply.tokens + 1}
        return {"candidates": [candidate], "usageMetadata": usage}

    def stream(self, reply):
        return _stream([self.whole(reply)])
