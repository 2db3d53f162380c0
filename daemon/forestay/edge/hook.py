"""The hook runner: payload on standard input, reply on standard output.

It runs before and after every tool call, so it imports only what the interpreter has built in:
`socket` and `json` alone would double its cost. The daemon does all the parsing. Whatever is
rare, such as a daemon that is down, lives in `hook_fallback` and is imported when it happens.
"""

import _socket
import _thread
import posix
import sys
import time

from forestay.base.limits import REQUEST_BYTES

# Leaves the rest of a second for starting up, and for the fallback.
_PATIENCE_SECONDS = 0.6
_USUAL_SECONDS = 0.3
# Redacting a larger result for the spool takes a good part of the second, so it waits less.
_LARGE_BYTES = 200_000
_RESULT_KEYS = (b'"tool_response"', b'"tool_result"', b'"tool_output"')

_FALLBACK = "forestay.edge.hook_fallback"
_SOCKET_NAME = "daemon.sock"
_LONGEST_SOCKET_PATH = 100


def run(client: str, state: str, config: str) -> None:
    """`state` and `config` are the home's two folders."""
    payload = sys.stdin.buffer.read()
    if posix.environ.get(b"FORESTAY_OFF", b"").lower() not in (b"", b"0", b"false", b"no"):
        if b'"tool_name"' not in payload:  # Tool events are many, and must stay cheap.
            from forestay.edge.hook_fallback import turned_off

            turned_off(client, payload, state, config)
        return
    began = time.monotonic()
    # Lets the daemon tell when the spool repeats what it has already seen.
    delivery = f"{time.time_ns()}-{posix.getpid()}"
    if len(payload) > REQUEST_BYTES or posix.environ.get(b"FORESTAY_EXCLUDE"):
        from forestay.edge.hook_fallback import prepared

        if not (payload := prepared(client, payload, state, config)):
            return
    head = (
        f"POST /hook/{client} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(payload)}\r\n"
        f"X-Forestay-Delivery: {delivery}\r\n\r\n"
    )
    is_large_result = len(payload) > _LARGE_BYTES and any(key in payload for key in _RESULT_KEYS)
    longest = _USUAL_SECONDS if is_large_result else _PATIENCE_SECONDS
    reply = _body(_ask_daemon(state, head.encode() + payload, began, longest))
    if reply is None:
        from forestay.edge.hook_fallback import without_daemon

        reply = without_daemon(client, payload, delivery, state, config)
    sys.stdout.buffer.write(reply)


def _ask_daemon(state: str, request: bytes, began: float, longest: float) -> bytes:
    """As much of the response as came in time."""
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    unsent, response = memoryview(request), b""
    patience = _USUAL_SECONDS
    try:
        connection.settimeout(_USUAL_SECONDS)
        connection.connect(_address(state))
        while True:
            connection.settimeout(max(began + patience - time.monotonic(), 0.001))
            try:
                if unsent:
                    unsent = unsent[connection.send(unsent) :]
                elif chunk := connection.recv(65536):
                    response += chunk
                else:
                    return response
            except TimeoutError:
                if patience == longest:
                    return response
                patience = longest
                # It may soon be needed. On a thread, so that a reply need not wait for it.
                _thread.start_new_thread(__import__, (_FALLBACK,))
    except OSError:
        return response
    finally:
        connection.close()


def _address(state: str) -> str:
    address = f"{state}/{_SOCKET_NAME}"
    if len(address.encode(errors="replace")) <= _LONGEST_SOCKET_PATH:
        return address
    posix.chdir(state)
    return _SOCKET_NAME


def _body(response: bytes) -> bytes | None:
    """None unless the daemon accepted the event and its reply is whole."""
    head, _, body = response.partition(b"\r\n\r\n")
    is_whole = b"\r\ncontent-length: %d\r\n" % len(body) in head.lower() + b"\r\n"
    return body if is_whole and head.startswith(b"HTTP/1.1 200") else None
