"""A terminal in which a client shows its own screens, as a user would see them."""

import time

from tests.clients.lab.clients import CLIENTS

PATIENCE_SECONDS = 180
TRUST_SCREENS = {
    "claude": ("Trust this folder?", "❯ Yes, I trust"),
    "codex": ("Hooks need review", "› 2. Trust all"),
    "copilot": ("Confirm folder trust", "❯ 1. Yes"),
}


class Terminal:
    def __init__(self, lab, client, *command):
        self._lab, self._client = lab, client
        self._variables = CLIENTS[client].environment(lab.model.url) | {"TERM": "xterm-256color"}
        start = ("new-session", "-d", "-x", "150", "-y", "50", *command)
        self._tmux(*start, ";", "set-option", "remain-on-exit", "on")

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self._tmux("kill-server")

    def shows(self, text):
        return text in self._tmux("capture-pane", "-p")

    def wait_until(self, check, pressing=None):
        """Wait, and press a key meanwhile: a client drops those that come as a screen opens."""
        end = time.monotonic() + PATIENCE_SECONDS
        while not check():
            assert time.monotonic() < end, f"Stuck at:\n{self._tmux('capture-pane', '-p')}"
            if pressing:
                self._tmux("send-keys", pressing)
            time.sleep(0.5)

    def grant_trust(self):
        """Answer the question that the client asks at its first start, if it has one."""
        if self._client in TRUST_SCREENS:
            question, answer = TRUST_SCREENS[self._client]
            self.wait_until(lambda: self.shows(question))
            self.wait_until(lambda: self.shows(answer), pressing="Down")
            self.wait_until(lambda: not self.shows(question), pressing="Enter")

    def _tmux(self, *words):
        command = ["tmux", "-S", self._lab.home / "tmux", *words]
        return self._lab.execute(command, self._lab.subfolder, self._variables)
