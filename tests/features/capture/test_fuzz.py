"""Any sequence of payloads is answered, and never in a way that stops the editor."""

import asyncio
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from forestay.agents.known import HOOKED
from tests.agents.hooks.strategies import any_payload
from tests.features.plan.samples import add_rule


async def test_the_daemon_takes_any_payload(app, repo):
    await add_rule(app, repo, "Remove nothing", forbids={"commands": ["^rm"], "paths": ["*"]})
    loop = asyncio.get_running_loop()

    @settings(max_examples=200)
    @given(st.sampled_from(HOOKED), any_payload)
    def post(client, payload):
        sending = http.post(f"/hook/{client}", content=json.dumps(payload | {"cwd": str(repo)}))
        response = asyncio.run_coroutine_threadsafe(sending, loop).result()
        assert response.status_code == 200, response.text
        if payload["hook_event_name"].endswith(("Stop", "AfterAgent", "End")):
            assert response.text == ""

    async with app.http() as http:
        await asyncio.to_thread(post)
