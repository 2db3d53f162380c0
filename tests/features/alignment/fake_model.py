"""A stand-in for a model server. As a program, it notes each start in a file and then serves."""

import json
import os
import select
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class FakeModel(ThreadingHTTPServer):
    """Answers with each of `replies` in turn: the model's text, raw bytes, an HTTP status,
    or a status with a body."""

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies = ['{"verdict": "aligned", "reason": "It is planned."}']
        self.requests = []
        self.hung_up = []
        self.may_answer = threading.Event()
        self.may_answer.set()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(
            body | {"path": self.path, "key": self.headers["authorization"]}
        )
        self.server.may_answer.wait()
        # A client that has hung up leaves its socket readable.
        self.server.hung_up.append(bool(select.select([self.connection], [], [], 0)[0]))
        replies = self.server.replies
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        if isinstance(reply, str):
            reply = json.dumps({"choices": [{"message": {"content": reply}}]}).encode()
        if not isinstance(reply, tuple):
            reply = (reply, b"") if isinstance(reply, int) else (200, reply)
        self.send_response(reply[0])
        self.end_headers()
        self.wfile.write(reply[1])

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    port, starts = sys.argv[1:]
    with open(starts, "a") as file:
        print(os.getpid(), file=file)
    model = FakeModel(int(port))
    model.replies.insert(0, 503)  # As llama.cpp answers while it loads.
    model.serve_forever()
