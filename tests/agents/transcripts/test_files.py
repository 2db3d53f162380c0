import json
import random
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forestay.agents.transcripts import documents, files
from forestay.agents.transcripts.transcript import Transcript
from forestay.base.errors import ForestayError
from tests.agents.transcripts import samples
from tests.agents.transcripts.samples import SAVED, mutated


def events_of(transcript):
    return [event for batch in transcript.batches() for event in batch]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "transcript"


@pytest.mark.parametrize("sample", samples.ALL)
@pytest.mark.parametrize("way", SAVED)
def test_however_a_file_was_saved_it_reads_the_same(path, sample, way):
    expected = events_of(Transcript(samples.write(path, sample())))
    path.write_bytes(SAVED[way](path.read_text("utf-8")))
    transcript = Transcript(path)
    assert events_of(transcript) == expected
    assert (transcript.unknown, transcript.damaged) == (0, 0)


@pytest.mark.parametrize("sample", samples.LINES)
def test_reading_as_the_file_grows_gives_what_one_reading_gives(path, sample):
    records = sample()
    expected = {event.key: event for event in events_of(Transcript(samples.write(path, records)))}
    data, position, seen = path.read_bytes(), None, {}
    for end in [*range(0, len(data), 37), len(data)]:
        path.write_bytes(data[:end])
        transcript = Transcript(path, position)
        seen |= {event.key: event for event in events_of(transcript)}
        position = transcript.position
        assert transcript.damaged == 0
    # Gemini's summary looks like a prompt until the next line, which is written along with it.
    seen = {k: e for k, e in seen.items() if (e.kind, e.text) != ("prompt", samples.SUMMARY)}
    assert seen == expected
    assert position.offset == len(data)
    assert events_of(Transcript(path, position)) == []


def test_a_rewritten_file_is_read_from_its_start(path):
    first = Transcript(samples.write(path, samples.claude()))
    events_of(first)
    position = first.position
    samples.write(path, samples.codex() * 2)
    assert events_of(Transcript(path, position))[0].text == samples.ASK


def test_damaged_and_unknown_records_are_counted_and_passed(path):
    good = samples.jsonl(samples.claude()).splitlines()
    path.write_text("\n".join(['{"type": "us', '{"type": "novel"}', "7", *good, "[" * 10**5, ""]))
    transcript = Transcript(path)
    assert len(events_of(transcript)) == 5
    assert (transcript.unknown, transcript.damaged) == (2, 2)
    assert transcript.problems[0].startswith("line 1: not valid JSON")


def test_overlong_lines_and_bad_bytes_are_reported_by_line(path, monkeypatch):
    monkeypatch.setattr(files, "MAX_RECORD", 200)
    records = [samples.claude_record(text, "user", text) for text in ("first", "x" * 900, "café")]
    path.write_bytes(samples.jsonl(records).encode("cp1252"))
    transcript = Transcript(path)
    assert [event.text for event in events_of(transcript)] == ["first", "caf\ufffd"]
    assert [problem[:6] for problem in transcript.problems] == ["line 2", "line 3"]
    assert transcript.position.offset == path.stat().st_size


def test_half_a_surrogate_pair_is_replaced(path):
    path.write_text(json.dumps(samples.claude_record("u", "user", "cut \ud83d, whole 🧾")))
    assert events_of(Transcript(path))[0].text == "cut \ufffd, whole 🧾"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'{\n"messages": [\n{"role": "user"},\n{"role" 1}]}', "line 4: not valid JSON"),
        (b'{\n"messages": [\n{"role": "user"}', "line 3: the file ends too early"),
        (b'[\n{"role": "user",\n"content": "caf\xe9"}]', "line 3: the text is neither"),
        (b'[\n{"role": "user"}\n]\nmore', "line 4: text follows"),
    ],
)
def test_a_broken_document_names_the_cause_and_the_line(path, data, message):
    path.write_bytes(data)
    with pytest.raises(ForestayError, match=message):
        next(Transcript(path).batches())


@pytest.mark.parametrize("as_document", [False, True])
def test_a_large_file_is_never_held_whole(path, as_document):
    messages = [{"role": "assistant", "content": f"{n} " + "text " * 2000} for n in range(800)]
    samples.write(path, {"messages": messages} if as_document else messages)
    tracemalloc.start()
    try:
        count = sum(map(len, Transcript(path).batches()))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert count == 800
    assert peak < path.stat().st_size / 4


def test_a_line_past_the_limit_is_never_held_whole_to_tell_the_format(path, monkeypatch):
    monkeypatch.setattr(files, "MAX_RECORD", 100_000)
    path.write_text('{"content": "' + "x" * 4_000_000 + '\n{"role": "user"}\n')
    tracemalloc.start()
    try:
        assert files.holds_lines(path)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < path.stat().st_size / 4


JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(messages=st.lists(JSON, max_size=4), chunk=st.integers(1, 9), escaped=st.booleans())
def test_a_document_reads_the_same_wherever_chunks_end(tmp_path_factory, messages, chunk, escaped):
    path = tmp_path_factory.getbasetemp() / "chunks.json"
    path.write_text(json.dumps({"messages": messages}, ensure_ascii=escaped), "utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(documents, "CHUNK", chunk)
        assert [line.values[0] for line in documents.read_messages(path)] == messages


@pytest.mark.parametrize("sample", [*samples.ALL, samples.cursor, samples.vscode_changes])
def test_fuzzed_files_give_storable_events_or_a_clear_error(path, sample):
    rng, read = random.Random(1), 0
    for _ in range(250):
        content = sample()
        records = content if isinstance(content, list) else [content]
        data = bytearray("\n".join(json.dumps(mutated(r, rng)) for r in records).encode())
        if rng.random() < 0.3:
            data[rng.randrange(len(data))] = rng.randrange(256)
        path.write_bytes(data)
        try:
            events = events_of(Transcript(path))
        except ForestayError as error:
            assert ", line " in error.message
            continue
        read += len(events)
        for event in events:
            assert (event.text + event.call_id + event.session.id).encode()
            assert event.session.id
    assert read > 250


def test_a_document_may_hold_what_python_writes_for_a_missing_number(path):
    path.write_text('{"cost": NaN,\n"messages": [{"role": "user", "content": "[1, NaN]\tok"}]}')
    assert [event.text for event in events_of(Transcript(path))] == ["[1, NaN]\tok"]
