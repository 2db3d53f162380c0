import json
import os
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forestay.agents.hooks.installation import hook_command
from forestay.base.home import Home
from forestay.install.files.edits import Entry, assume_made, merge_json, merge_toml
from forestay.install.files.jsonc_syntax import comments, parse

# FORESTAY_FUZZ=20000 turns these into a fuzz run with fresh examples.
FUZZ = int(os.environ.get("FORESTAY_FUZZ", 0))
examples = settings(max_examples=FUZZ or 100, derandomize=not FUZZ)

OUR_COMMAND = hook_command("claude", Home(Path("/state"), Path("/state")))


def hook(command):
    return {"hooks": [{"type": "command", "command": command}]}


def json_entries(port=9889):
    return [
        Entry(
            "server", ("servers", "forestay"), {"url": f"http://127.0.0.1:{port}", "args": ["é"]}
        ),
        Entry("item", ("rules", "allow"), "one"),
        Entry("item", ("rules", "allow"), "two"),
        Entry("default", ("permission", "amend"), "ask"),
        Entry("hook", ("hooks", "Stop"), hook(OUR_COMMAND.replace("/state", f"/{port}"))),
    ]


def toml_entries(port=9889):
    server = {
        "url": f"http://127.0.0.1:{port}",
        "helper": "'a \"b\" \\'",
        "tools": {"x": {"y": "z"}},
    }
    return [Entry("server", ("servers", "forestay"), server)]


GAPS = st.sampled_from(["", "", " ", "\n", "\n  ", "\n\n\t", ' // a, "b" }\n', " /* ] \n */ "])
SCALARS = st.sampled_from(["1.0e3", "null", '"one"', '"http://x/*y*/"', r'"\"\\\ud83d"', '"店"'])


@st.composite
def container(draw, brackets, parts):
    items = [draw(GAPS) + draw(part) + draw(GAPS) for part in draw(parts)]
    trailing_comma = "," + draw(GAPS) if items and draw(st.booleans()) else ""
    return brackets[0] + (",".join(items) or draw(GAPS)) + trailing_comma + brackets[1]


def json_object(**members):
    names = st.lists(st.sampled_from(sorted(members)), unique=True)
    return container(
        "{}",
        names.map(lambda chosen: [
            st.tuples(st.just(f'"{name}"'), GAPS, st.just(":"), GAPS, members[name]).map("".join)
            for name in chosen
        ]),
    )  # fmt: skip


def json_list(element):
    return container("[]", st.integers(0, 3).map(lambda count: [element] * count))


JSON_FILES = st.tuples(
    GAPS,
    st.just("")
    | json_object(
        theme=SCALARS,
        servers=st.just("null") | json_object(mine=SCALARS, forestay=json_object(cmd=SCALARS)),
        rules=json_object(allow=json_list(SCALARS), deny=json_list(SCALARS)),
        permission=st.just('"allow"') | json_object(amend=st.just('"deny"'), bash=SCALARS),
        hooks=json_object(Stop=json_list(st.just(json.dumps(hook("say done"))))),
    ),
    GAPS,
).map("".join)

TOML_TOP = [
    'model = "x"  # why\n',
    "\n",
    "# a comment\n",
    'text = """\n[servers.forestay]\nurl = 1\n"""\n',
    "list = [\n  [1], # one\n]\n",
    "'a=b'.c = 1\n",
]
TOML_SERVERS = [
    "",
    "servers = {}\n",
    'servers = { mine = { cmd = "x" } } # mine\n',
    'servers.mine.cmd = "x"\n',
    'servers.forestay.cmd = "x"\n',
    '[servers]\nforestay = { cmd = "x" }\nmine.cmd = "x"\n',
]
TOML_TABLES = [
    '[servers.other]\n  cmd = "x"\n',
    '\n[ "servers" . forestay ] # by hand\ncmd = [\n"x"]\n',
    '[servers.forestay.env]\nA = "1"\n\n',
    '[projects."/a b"]\ntrust = true\n# the end\n',
    "[[many]]\n[[many]]\na = 1\n",
]


def is_toml(text):
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return False
    return True


@st.composite
def toml_files(draw):
    top = draw(st.lists(st.sampled_from(TOML_TOP), unique=True))
    tables = draw(st.lists(st.sampled_from(TOML_TABLES), unique=True, max_size=3))
    text = "".join([*top, draw(st.sampled_from(TOML_SERVERS)), *tables])
    return text.rstrip("\n") if draw(st.booleans()) else text


def with_either_line_end(files):
    return files | files.map(lambda text: text.replace("\n", "\r\n"))


def assert_round_trip(merge, entries, original):
    text, made = merge(original, entries(), [])
    assert merge(text, entries(), made) == (text, made)
    moved, made = merge(text, entries(port=9890), made)
    assert moved == text.replace("9889", "9890")
    assert merge(moved, [], made) == (original, [])
    if "\r\n" in original:
        assert "\n" not in text.replace("\r\n", "")
    return text


@examples
@given(with_either_line_end(JSON_FILES))
def test_any_json_file_gains_our_entries_once_and_comes_back_byte_for_byte(original):
    before = root.value if (root := parse(original)) else {}

    text = assert_round_trip(merge_json, json_entries, original)

    after = parse(text).value
    assert after["servers"] == (before.get("servers") or {}) | {"forestay": json_entries()[0].value}
    allowed = before.get("rules", {}).get("allow", [])
    assert after["rules"]["allow"] == allowed + [t for t in ("one", "two") if t not in allowed]
    assert after["hooks"]["Stop"][:-1] == before.get("hooks", {}).get("Stop", [])
    assert list(after)[: len(before)] == list(before)
    if '"forestay"' not in original:
        assert comments(text) == comments(original)


@examples
@given(with_either_line_end(toml_files()).filter(is_toml))
def test_any_toml_file_gains_our_table_once_and_comes_back_byte_for_byte(original):
    before = tomllib.loads(original)

    text = assert_round_trip(merge_toml, toml_entries, original)

    servers = before.get("servers", {}) | {"forestay": toml_entries()[0].value}
    assert tomllib.loads(text) == before | {"servers": servers}


@pytest.mark.parametrize(
    ("merge", "entries", "files"),
    [(merge_json, json_entries, JSON_FILES), (merge_toml, toml_entries, toml_files())],
    ids=["json", "toml"],
)
@examples
@given(data=st.data())
def test_a_damaged_file_is_refused_or_comes_back(merge, entries, files, data):
    text = data.draw(files)
    start = data.draw(st.integers(0, len(text)))
    junk = data.draw(st.text('{}[]",:/*\\\n=#.\x00é1', max_size=3))
    damaged = text[:start] + junk + text[start + data.draw(st.integers(0, 3)) :]
    try:
        merged, made = merge(damaged, entries(), [])
    except ValueError:
        return
    assert merge(merged, [], made) == (damaged, [])


@pytest.mark.parametrize(
    ("original", "expected"),
    [
        ("", '{\n  "s": {\n    "f": {\n      "u": 1\n    }\n  }\n}\n'),
        ('{"a":1}', '{"a":1,"s":{"f":{"u":1}}}'),
        (
            '{\n\t"s": {\n\t\t"a": 1 // mine\n\t}\n}',
            '{\n\t"s": {\n\t\t"a": 1, // mine\n\t\t"f": {\n\t\t\t"u": 1\n\t\t}\n\t}\n}',
        ),
        (
            '{\n    "s": {\n        "a": 1,\n    },\n}',
            '{\n    "s": {\n        "a": 1,\n'
            '        "f": {\n            "u": 1\n        },\n    },\n}',
        ),
    ],
)
def test_json_is_added_in_the_style_of_the_file(original, expected):
    assert merge_json(original, [Entry("server", ("s", "f"), {"u": 1})], [])[0] == expected


def edited(text, change):
    """The file after a client has loaded it, changed it and written it in its own style."""
    value = json.loads(text)
    change(value)
    return json.dumps(value, indent=4)


def test_later_edits_to_json_outlast_another_setup_and_the_uninstall():
    def change(value):
        value["servers"]["forestay"]["timeout"] = 5
        value["servers"]["later"] = {}
        value["rules"]["allow"].append("three")
        value["permission"]["amend"] = "deny"
        value["hooks"]["Stop"][0]["hooks"].insert(0, {"command": "say done"})

    text, made = merge_json("{}", json_entries(), [])
    text, made = merge_json(edited(text, change), json_entries(port=9890), made)

    assert json.loads(text)["servers"]["forestay"]["timeout"] == 5
    assert "9889" not in text
    assert json.loads(merge_json(text, [], made)[0]) == {
        "servers": {"later": {}},
        "rules": {"allow": ["three"]},
        "permission": {"amend": "deny"},
        "hooks": {"Stop": [{"hooks": [{"command": "say done"}]}]},
    }


def test_a_later_comment_keeps_the_object_that_it_is_in():
    text, made = merge_json("{}", json_entries(), [])
    text = text.replace('"servers": {', '"servers": { // to do')

    assert merge_json(text, [], made)[0] == '{\n  "servers": { // to do\n  }\n}'


def test_later_edits_to_toml_outlast_another_setup_and_the_uninstall():
    later = '\n[projects."/a"]\ntrust = true\n'
    text, made = merge_toml("a = 1\n", toml_entries(), [])
    text = text.replace(':9889"', ':9889" # local\nenabled = false') + later

    moved, made = merge_toml(text, toml_entries(port=9890), made)

    assert moved == text.replace("9889", "9890")
    assert merge_toml(moved, [], made)[0] == "a = 1\n" + later


def test_an_entry_that_a_new_version_no_longer_wants_is_taken_out():
    text, made = merge_json("{}", json_entries(), [])

    text, _ = merge_json(text, json_entries()[:2], made)

    assert json.loads(text).keys() == {"servers", "rules"}
    assert json.loads(text)["rules"] == {"allow": ["one"]}


def test_entries_can_be_taken_out_without_a_record_of_them():
    original = '{\n  "rules": {\n    "allow": ["mine"]\n  }\n}\n'
    text, _ = merge_json(original, json_entries(), [])

    assert merge_json(text, [], assume_made(json_entries(port=1)))[0] == original


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{\n"a": 1\n"b": 2}', r"expected ',' or '}' \(at line 3, column 1\)"),
        ("[]", "an object at the top"),
        ('{"servers": []}', 'an object at "servers"'),
        ('{"rules": {"allow": "all"}}', 'a list at "rules.allow"'),
        ('{"a":' * 5000, "at most 200 levels"),
        ("{} /* open", "the end of the file"),
    ],
    ids=lambda value: value[:20],
)
def test_json_of_the_wrong_shape_is_refused_with_the_reason(text, reason):
    with pytest.raises(ValueError, match=reason):
        merge_json(text, json_entries(), [])
