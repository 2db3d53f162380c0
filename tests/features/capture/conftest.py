from functools import partial

import pytest

from forestay.features.capture import hooks
from tests.harness.editors import Editor
from tests.harness.waiting import DEADLINE


@pytest.fixture
def editor(app, monkeypatch):
    """Makes editors, whose replies wait for background work however busy the machine is."""
    for wait in ("_READING_SECONDS", "_WRITING_SECONDS"):
        monkeypatch.setattr(hooks, wait, DEADLINE)
    return partial(Editor, app)


@pytest.fixture
def claude(editor, repo):
    return editor("claude", repo)
