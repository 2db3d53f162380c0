"""A model that takes the next step of a script, whatever it is asked."""

import itertools
import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.clients.lab.apis import Call, Reply
from tests.clients.lab.script import Own, Say

# It says nothing, so whatever the model knows after a compaction came from somewhere else.
SUMMARY = "<summary>Some work was done.</summary>"

USUAL_TOKENS = 1_000
FULL_WINDOW_TOKENS = 990_000


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self._ids = itertools.count(1)
        self.load(None, [])
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def load(self, client, steps):
        self.client = client
        self.steps = deque(steps)
        self.requests = []
        self.faults = []

    def answer(self, body):
        request = self.client.api.read(body)
        self.requests.append(request)
        if request.purpose == "compaction":
            step = getattr(self.client, "summary", Say(SUMMARY))
        elif request.purpose == "turn" and self.steps:
            step = self.steps.popleft()
        else:
            step = Say("Done.")
        if step.before:
            step.before()
        content = step.text if isinstance(step, Say) else self._call(step)
        tokens = FULL_WINDOW_TOKENS if step.fill_window else USUAL_TOKENS
        return Reply(next(self._ids), content, tokens)

    def _call(self, step):
        return Call(step.name, step.arguments) if isinstance(step, Own) else self.client.call(step)

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if "count_tokens" in self.path or "countTokens" in self.path:
            tokens = len(body) // 4
            return self._send(json.dumps({"input_tokens": tokens, "totalTokens": tokens}))
        if model.client.api.route not in self.path:
            return self.send_error(404)

        try:
            reply = model.answer(json.loads(body))
        except Exception as fault:  # noqa: BLE001  (raised again in the test's own thread)
            model.faults.append(fault)
            return self.send_error(400)
        if ":generateContent" in self.path:
            return self._send(json.dumps(model.client.api.whole(reply)))
        return self._send(model.client.api.stream(reply), "text/event-stream")

    def _send(self, text, content_type="application/json"):
        data = text.encode()
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        """Keep requests out of the test's output."""
