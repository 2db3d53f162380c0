"""Turn the JSON that an editor hands to its hook into a `Hook`."""

import json
from dataclasses import replace

from forestay.agents.editor import Editor
from forestay.agents.events import AgentSession, Event, Kind, Origin, digest, hook_key
from forestay.agents.hooks.model import Hook
from forestay.agents.known import EDITORS, HOOKED
from forestay.agents.tools import plain_text
from forestay.agents.transcripts.fields import Record, mapping, string, timestamp
from forestay.base import files
from forestay.base.errors import ForestayError
from forestay.base.limits import JSON_DEPTH
from forestay.base.text import shorten, well_formed

_LONGEST_ID = 200
_LONGEST_PATH = 4096


def decode(payload: bytes) -> Record:
    """The payload's fields, in which all text is well formed."""
    try:
        fields = _well_formed(json.loads(files.decode(payload), strict=False), JSON_DEPTH)
    except (ValueError, RecursionError) as error:
        raise _invalid(f"is not JSON ({error})") from None
    if not isinstance(fields, dict):
        raise _invalid("is not a JSON object")
    return fields


def parse(client: str, fields: Record, delivery: str) -> Hook | None:
    """Return the hook, or None for an event that says nothing we use."""
    if client not in HOOKED:
        raise ForestayError(
            "invalid", f"{shorten(client, 40)!r} has no hooks. Use one of: {', '.join(HOOKED)}."
        )
    editor = _sender(EDITORS[client], fields)
    fields = editor.normalised(fields)
    name = _name(fields, "hook_event_name")
    if not name:
        raise _invalid("has no `hook_event_name`")
    moment = editor.moment(name, fields)
    if moment is None:
        return None
    if not (session_id := _name(fields, "session_id")):
        raise _invalid("has no `session_id`")
    is_helper = moment == "helper_stop"
    session = AgentSession(editor.name, session_id, "" if is_helper else _name(fields, "agent_id"))
    hook = Hook(
        name,
        moment,
        session,
        delivery,
        folder=_path(fields, "cwd"),
        transcript=(session.agent and _path(fields, "agent_transcript_path"))
        or _path(fields, "transcript_path"),
        source=_name(fields, "source"),
        agent_type=_name(fields, "agent_type"),
        via="" if editor.name == client else client,
        workspace=_path(fields, "workspace_root"),
    )
    return _with_content(editor, hook, fields)


def _sender(owner: Editor, fields: Record) -> Editor:
    """Find the editor that ran a hook, which need not be the one that it was installed for."""
    senders = (each for each in EDITORS.values() if each.sent(fields))
    return next(senders, None) or EDITORS.get(owner.guest(fields), owner)


def _with_content(editor: Editor, hook: Hook, fields: Record) -> Hook:
    match hook.moment:
        case "start":
            return replace(hook, events=_copied(editor, hook, mapping(fields.get("copied_prompt"))))
        case "prompt":
            turn = editor.notices.user_turn(string(fields.get("prompt")))
            return replace(hook, events=_undone(hook, fields) + _said(hook, fields, *turn))
        case "before_tool" | "after_tool":
            return _with_call(editor, hook, fields)
        case "answer" | "stop":
            text = string(fields.get("text")) or string(fields.get("last_assistant_message"))
            return replace(hook, events=_said(hook, fields, "answer", text))
        case "helper_stop":
            return replace(hook, summary=_summary(string(fields.get("last_assistant_message"))))
        case "after_compaction":
            summary = _summary(string(fields.get("compact_summary")))
            return replace(hook, summary=summary, events=_said(hook, fields, "summary", summary))
    return hook


def _with_call(editor: Editor, hook: Hook, fields: Record) -> Hook:
    call = editor.tools.call(_name(fields, "tool_name"), fields.get("tool_input"))
    hook = replace(hook, call=call, call_id=_name(fields, "tool_use_id"))
    if hook.moment == "before_tool":
        return hook
    output, failed = editor.result(call, fields)
    output = editor.notices.without_injections(output)
    call_id = hook.call_id or _occasion(hook, fields)
    # With an id, the same event from another run of the hook is the same call.
    occasion = digest(call.text) if hook.call_id else call_id
    made = _event(hook, fields, "call", call.text, call_id, occasion)
    result = _event(hook, fields, "result", output, call_id, occasion)
    events = (
        replace(made, call=call, call_id=call_id),
        replace(result, call=call, call_id=call_id, failed=failed),
    )
    decision = editor.notices.decision(call, output, failed)
    return replace(hook, events=events + (_said(hook, fields, *decision) if decision else ()))


def _said(
    hook: Hook, fields: Record, kind: Kind, text: str, origin: Origin = ""
) -> tuple[Event, ...]:
    if not text.strip():
        return ()
    event = _event(hook, fields, kind, text, text, _occasion(hook, fields))
    return (replace(event, origin=origin),)


def _undone(hook: Hook, fields: Record) -> tuple[Event, ...]:
    turns = fields.get("undone_turns")
    listed = filter(None, map(string, turns if isinstance(turns, list) else ()))
    return tuple(Event(hook.session, "hook", "", "prompt", "", turn=t, undone=True) for t in listed)


def _copied(editor: Editor, hook: Hook, prompt: Record) -> tuple[Event, ...]:
    kind, text, _ = editor.notices.user_turn(string(prompt.get("text")))
    time = timestamp(prompt.get("time"))
    return (Event(hook.session, "hook", "", kind, text, time, copied=True),) if time else ()


def _event(hook: Hook, fields: Record, kind: Kind, text: str, mark: str, occasion: str) -> Event:
    turn = _name(fields, "prompt_id") or _name(fields, "turn_id")
    key = hook_key(hook.session, kind, turn=turn, mark=mark, delivery=occasion)
    return Event(hook.session, "hook", key, kind, text, turn=turn)


def _occasion(hook: Hook, fields: Record) -> str:
    """What tells this event from an equal one earlier, for a client that gives no ids."""
    if stamp := _name(fields, "timestamp"):
        return digest(stamp, plain_text(fields.get("tool_input")))
    return hook.delivery


def _summary(text: str) -> str:
    """Drop the part in which a summarizer thinks aloud, as the editor does."""
    return text.rpartition("</analysis>")[2].strip()


def _name(fields: Record, key: str) -> str:
    return string(fields.get(key))[:_LONGEST_ID]


def _path(fields: Record, key: str) -> str:
    path = string(fields.get(key))
    return path if len(path) <= _LONGEST_PATH and "\0" not in path else ""


def _well_formed(value: object, depth: int) -> object:
    """What is nested too deep is left out, so that the rest of the event is still recorded."""
    if isinstance(value, str):
        return well_formed(value)
    if isinstance(value, list):
        return [_well_formed(item, depth - 1) for item in value] if depth else None
    if isinstance(value, dict):
        items = value.items() if depth else ()
        return {well_formed(key): _well_formed(item, depth - 1) for key, item in items}
    return value


def _invalid(problem: str) -> ForestayError:
    return ForestayError(
        "invalid",
        f"The hook's payload {problem}. An editor runs this command and sends it the event: "
        "install it with `forestay setup`.",
    )
