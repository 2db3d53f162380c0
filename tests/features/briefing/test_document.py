import codecs
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forestay.features.briefing.document import END, MarkedFile, Part

NOW = 1_800_000_000.0
PART = Part.of("# Brief\n\n- Ship it", 7, NOW)
PIECES = [
    END,
    "<!-- forestay:begin written_at=2001-01-01T00:00:00Z -->",
    "<!-- revision=1 checksum=00000000 -->",
    "[!] STALE",
    "Written by Forestay on ",
    *("@notes.md", "@~/key", "\\", "*", "_", "`", " ", "\n", "\r", "\r\n", "é", "<!--", "-->"),
]
awkward = st.lists(st.sampled_from(PIECES) | st.text(max_size=4)).map("".join)


def test_a_new_file_has_markers_and_a_visible_date():
    lines = MarkedFile().holding(PART).decode().splitlines()
    assert lines[0] == "<!-- forestay:begin written_at=2027-01-15T08:00:00.000Z -->"
    assert "2027-01-15 at 08:00 UTC" in lines[1]
    assert lines[-1] == "<!-- forestay:end -->"


@given(awkward)
def test_stored_text_forges_no_marker_stale_line_or_import(stored):
    part = Part.of(f"# Brief\n{stored}", 3, NOW)
    data = MarkedFile().holding(part)
    text, parsed = data.decode(), MarkedFile.parse(data)
    assert (text.count("forestay:begin"), text.count("forestay:end")) == (1, 1)
    assert "[!] STALE" not in text
    assert not re.search(r"(?:^|[\s*_`])(?:\\\\)*@[\w./~]", text)
    assert (parsed.before, parsed.after) == ("", "\n")
    assert (parsed.part.revision, parsed.part.edited) == (3, False)


def test_an_address_keeps_its_at_sign():
    assert "mail ann@example.org" in Part.of("mail ann@example.org", 1, NOW).content


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("bom", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (b"", "utf-16-le"),
        (b"", "cp1252"),
    ],
)
def test_the_users_text_keeps_its_bytes_however_it_was_saved(bom, encoding, newline):
    def saved(part):
        return bom + f"My café\n\n{part}\nlast line".replace("\n", newline).encode(encoding)

    document, newer = MarkedFile.parse(saved(PART)), Part.of("Other", 8, NOW + 60)
    assert document.part == PART
    assert document.holding(newer) == saved(newer)


def test_a_byte_order_mark_may_stand_before_the_marker():
    data = codecs.BOM_UTF8 + MarkedFile().holding(PART)
    assert MarkedFile.parse(data).holding(PART) == data


@given(st.binary(max_size=40) | awkward.map(lambda text: text.encode(errors="replace")))
def test_any_file_takes_a_part_and_is_then_stable(data):
    written = MarkedFile.parse(data).holding(PART)
    again = MarkedFile.parse(written)
    assert again.part == PART
    assert again.holding(PART) == written


@pytest.mark.parametrize("lost", [0, -1])
def test_with_one_marker_gone_no_text_is_lost(lost):
    lines = str(PART).split("\n")
    del lines[lost]
    document = MarkedFile.parse("\n".join(["above", *lines, "below"]).encode())
    assert document.part.edited
    repaired = document.holding(Part.of("New", 8, NOW)).decode()
    assert all(text in repaired for text in ("above", "below", "Ship it", "New"))
    assert (repaired.count("forestay:begin"), repaired.count("forestay:end")) == (1, 1)


def test_a_marker_quoted_in_a_sentence_is_not_ours():
    assert MarkedFile.parse(f"The tool writes `{END}` last.".encode()).part is None


def test_an_edit_is_told_from_reformatting_and_from_the_stale_line():
    def reread(text):
        return MarkedFile.parse(text.encode()).part

    assert reread(str(PART).replace("Ship", "Sink")).edited
    assert not reread(str(PART).replace("\n\n", "  \n\n\n")).edited
    marked = reread(str(PART.with_stale_line()))
    assert (marked.marked_stale, marked.edited, marked.written_at) == (True, False, NOW)


@pytest.mark.parametrize(
    ("stamp", "epoch"),
    [
        ("2027-01-15T09:00:00+01:00", NOW),
        ("2027-01-15T08:00:00", NOW),
        ("yesterday", 0),
        ("0001-01-01T00:00:00+10:00", 0),
    ],
)
def test_dates(stamp, epoch):
    part = MarkedFile.parse(f"<!-- forestay:begin written_at={stamp} -->\n{END}".encode()).part
    assert part.written_at == epoch
    assert "[!] STALE" in str(part.with_stale_line())
