import shlex

from hypothesis import given, settings
from hypothesis import strategies as st

from forestay.guards.check import check
from forestay.guards.model import Action, Boundary, Patterns
from forestay.shell.syntax import parse

GUARD = Boundary("r", "", forbids=Patterns(("a/**",), ("^wipe",), ("b",), ("c",)))
SYNTAX = [*"'\"`\\$(){}[]<>|&;#*~= \n\0-/a", "<<", "$(", "${", "$((", "E", "2>&1", "é"]
PROGRAMS = ["sudo ", "bash -c ", "eval ", "cd ", "sed -i ", "cp ", "rm ", "npm i ", "find -exec "]
WRAPPINGS = [
    lambda line: f"bash -c {shlex.quote(line)}",
    lambda line: f"sudo -E A=1 sh -ec {shlex.quote(line)}",
    lambda line: f"echo {shlex.quote(line)} | bash",
    lambda line: f"true && ( {line} ) | cat",
    lambda line: f'x="$( {line} )"',
    lambda line: f"if true\nthen {line}\nfi",
]

words = st.lists(st.text(max_size=8), min_size=1, max_size=5)
wrappings = st.lists(st.sampled_from(WRAPPINGS), max_size=4)


def hits_command(line, wrappers):
    for wrap in wrappers:
        line = wrap(line)
    return any(
        hit.trigger == "commands" for hit in check(Action("/nowhere", shell=line), [GUARD]).hits
    )


@given(
    st.lists(words, min_size=1, max_size=4), st.sampled_from([";", "&&", " || ", "|", "\n", "&"])
)
def test_quoted_words_come_back_as_they_were(commands, separator):
    parsed = parse(separator.join(map(shlex.join, commands)))
    assert [[word.text for word in command.words] for command in parsed] == commands


@given(wrappings)
def test_a_command_is_seen_through_any_wrapping_and_quoted_text_never(wrappers):
    assert hits_command("wipe all", wrappers)
    assert not hits_command("ls 'x; wipe all' \"| wipe\"", wrappers)


@settings(max_examples=500)
@given(st.lists(st.sampled_from(SYNTAX + PROGRAMS), max_size=30).map("".join))
def test_a_malformed_line_does_not_hide_the_command_before_it(noise):
    assert hits_command(f"wipe all\n{noise}", [])


def test_deep_nesting_is_survived():
    for opening in ["(", "$(", '"$(', "<(", "eval ", "sudo ", "find -exec ", "`", "cat <<E "]:
        assert hits_command("wipe all;" + opening * 2000, [])
