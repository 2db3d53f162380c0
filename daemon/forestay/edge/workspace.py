"""Ask an editor which folder it has open, when it started the bridge outside any project."""

from urllib.parse import unquote, urlsplit

from forestay.edge.options import project_header
from forestay.edge.relay import Message, Relay, object_at

_QUESTION_ID = "forestay-roots"
_OCCASIONS = ("notifications/initialized", "notifications/roots/list_changed")


class Workspace:
    def __init__(self, relay: Relay) -> None:
        self._relay = relay
        self._has_roots = False

    def follow(self, message: Message) -> Message | None:
        """Learn from one of the editor's messages, and return a question for it if one is due."""
        if message.get("method") == "initialize":
            self._has_roots = "roots" in object_at(object_at(message, "params"), "capabilities")
        elif message.get("method") in _OCCASIONS and self._has_roots:
            return {"jsonrpc": "2.0", "id": _QUESTION_ID, "method": "roots/list"}
        elif message.get("id") == _QUESTION_ID and "method" not in message:
            self._relay.name_project(_header(object_at(message, "result").get("roots")))
        return None


def _header(roots: object) -> dict[str, str]:
    """Name a window's only folder. With several, a call's hook or its arguments must choose."""
    match roots:
        case [{"uri": str(uri)}] if uri.startswith("file://") and "%00" not in uri:
            return project_header(unquote(urlsplit(uri).path) or "/")
    return {}
