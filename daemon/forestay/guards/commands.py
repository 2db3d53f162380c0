"""Matches `commands` patterns, and picks out the part of a command in which `terms` count."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from forestay.guards.patterns import Matcher
from forestay.shell.commands import (
    Invocation,
    operands,
    option_values,
    program_name,
    script_of,
)
from forestay.shell.files import inline_code, is_interpreter
from forestay.shell.syntax import Word

_MESSAGE_OPTION = re.compile(r"-[a-z]?m|--(?:message|title|body|notes|grep)")

# Their arguments are text to print or to look for, quoted or not.
_TAKES_TEXT = re.compile(
    r"(?:echo|printf|[ef]?grep|rg|ag|ack|man|tldr|whatis|which|whereis|type|command"
    r"|git (?:grep|log))(?: |$)"
)
_ONLY_READS = re.compile(
    r"""(?x)(?: cat|bat|less|more|head|tail|ls|tree|find|fd|wc|stat|file|du|df|diff|cmp|sort|uniq
      | cut|tr|awk|sed|jq|yq|nl|od|xxd|strings|nm|ldd|ps|pgrep|lsof|printenv|test|\[\[?|cd|pushd
      | tee|realpath|readlink|basename|dirname|journalctl|apt-cache|\w+sum
      | git\ (?!clone|submodule\ add|subtree|remote\ add)\S+ | gh\ (?:pr|issue|search|run)
      | (?:npm|pnpm|yarn|bun|(?:uv\ )?pip|uv|poetry|conda|cargo|go(?:\ mod)?|gem|bundle|composer
          |brew|apt|dotnet|helm|terraform|kubectl|systemctl|docker(?:[ -]compose)?|podman)
        \ (?:ls|list|show|view|info|why|explain|search|outdated|audit|freeze|tree|graph|doc|ps
          |logs|images|inspect|status|describe|help)
      | kubectl\ get )(?:\ |$)"""
)
# Their operands are names, such as those of targets, tests or scripts.
_TAKES_NAMES = re.compile(r"git|gh|make|just|task|\w*test\w*|jest|mocha|n?vim?|nano|code|open")
_DATABASE_CLIENT = re.compile(r"\w*sql\w*|\w+-?cli(?:ent)?|duckdb|mariadb|mongo(?:sh)?|bq|turso")
_CODE_OPTIONS = ("-c", "-e", "--command", "--execute", "--eval", "--query", "--sql")
_LONGEST_QUOTED = 20_000
_REMOVES = re.compile(
    r"""(?x)(?: rm|rmdir|unlink|unset|kill|pkill|killall
      | (?:\S+\ ){1,3}?(?:uninstall|remove|purge|autoremove)
      | (?:npm|pnpm|bun|cargo|apk)\ (?:rm|un|r|del) | pacman\ -R\w* | go\ get\ \S+@none
      | (?:terraform|tofu)\ state\ rm
      | (?:docker(?:[ -]compose)?|podman|systemctl|brew\ services)\ (?:rmi?|stop|down|disable)
      )(?:\ |$)"""
)


@dataclass(frozen=True)
class Spelling:
    """One way to write a command. A match has to start outside its `inert` spans."""

    text: str
    inert: tuple[range, ...] = ()


def spellings(run: Invocation) -> list[Spelling]:
    """The innermost command first, then with its wrappers and redirections."""
    found = []
    for layer in reversed(run.layers):
        if layer:
            names = (program_name(layer), os.path.basename(layer[0].text), layer[0].text)
            found += [_spell(name, layer[1:], run) for name in dict.fromkeys(names)]
    found += _with_quoted_text(run)
    if run.outputs:
        plain = found[0] if found else Spelling("")
        redirections = "".join(f" > {path}" for path in run.outputs)
        found.append(Spelling(plain.text + redirections, plain.inert))
    return found


def pipelines(runs: Sequence[Invocation]) -> list[Spelling]:
    """Each pair of piped commands, for patterns such as `curl .*\\| *sh`."""
    found = []
    for source, sink in pairwise(runs):
        if sink.piped and source.layers[-1] and sink.layers[-1]:
            left, right = spellings(source)[0], spellings(sink)[0]
            found.append(Spelling(f"{left.text} | {right.text}", left.inert))
    return found


def matches(source: str, spelling: Spelling, matcher: Matcher) -> bool:
    """Whether a pattern matches from a word's edge, so that `npm` is not found in `pnpm`."""
    text = spelling.text
    for start, end in matcher(_as_meant(source), text):
        inside_word = start > 0 and text[start - 1 : start + 1].isalnum()
        first_visible = end - len(text[start:end].lstrip())
        if not inside_word and not any(first_visible in span for span in spelling.inert):
            return True
    return False


@lru_cache(maxsize=1024)
def _as_meant(source: str) -> str:
    """Let a leading space match at the start too, and read JSON's `\\b` as a word's edge."""
    source = re.sub(r"^ *\^ *(?![*+?{])", "^", source.replace("\b", r"\b"))
    return re.sub(r"^ +(?![*+?{ ])", "(?:^| )", source)


def active_text(run: Invocation) -> str:
    """Nothing for a command that only reads or removes. Text sent to files is checked as code."""
    plain = " ".join([run.program, *run.arguments])
    passive = _TAKES_TEXT.match(plain) or _ONLY_READS.match(plain) or _REMOVES.match(plain)
    if passive or script_of(run) is not None or run.arguments in (["--help"], ["--version"]):
        return ""
    if inline_code(run):
        return ""
    if run.program in ("mv", "perl"):
        return " ".join(operands(run.arguments)[-1:])
    words = [word.text for word, is_message in _with_messages(run.layers[0]) if not is_message]
    return " ".join([*words, run.stdin])


def takes_data(run: Invocation) -> bool:
    """Tell whether a command's operands are known to be text, files or names, and no command."""
    plain = " ".join([run.program, *run.arguments[:8]])
    is_known = _TAKES_TEXT.match(plain) or _ONLY_READS.match(plain) or _REMOVES.match(plain)
    runs_code = script_of(run) is not None or is_interpreter(run)
    return bool(is_known or runs_code or _TAKES_NAMES.fullmatch(run.program))


def _with_quoted_text(run: Invocation) -> list[Spelling]:
    """Spell a command with the text that it is given, and the code in that text by itself."""
    given = [word for word, is_message in _with_messages(run.layers[-1][1:]) if not is_message]
    texts = [word.text for word in given if word.quoted and re.search(r"\s", word.text)]
    if not (texts or run.stdin) or (takes_data(run) and not is_interpreter(run)):
        return []
    text = " ".join(
        [run.program, *(_as_code(word.text) for word in given), _as_code(run.stdin)]
    ).strip()
    found = [Spelling(text, (range(len(run.program), len(text)),))]
    if _DATABASE_CLIENT.fullmatch(run.program):
        code = [*texts, run.stdin]
    else:
        code = [] if is_interpreter(run) else option_values(run.arguments, *_CODE_OPTIONS)
    return found + [Spelling(_as_code(each)) for each in code if " " in each]


def _as_code(text: str) -> str:
    """Put code on one line, without the prose in its own quotes."""
    line = " ".join(text[:_LONGEST_QUOTED].split())
    return re.sub(r"'[^']*+'", lambda quoted: "''" if " " in quoted[0] else quoted[0], line)


def _with_messages(words: Sequence[Word]) -> Iterator[tuple[Word, bool]]:
    previous = ""
    for word in words:
        yield word, word.quoted and bool(_MESSAGE_OPTION.fullmatch(previous))
        previous = word.text


def _spell(program: str, arguments: Sequence[Word], run: Invocation) -> Spelling:
    """Quoted prose is left out. A quoted single word stays, as in `git push origin "main"`."""
    pieces, inert, length = ['""' if " " in program else program], [], len(program)
    for word, is_message in _with_messages(arguments):
        is_prose = is_message or (word.quoted and re.search(r"\s", word.text))
        piece = '""' if is_prose or not word.text else word.text
        if word.quoted and not piece.startswith("-"):
            inert.append(range(length + 1, length + 1 + len(piece)))
        pieces.append(piece)
        length += 1 + len(piece)
    text = " ".join(pieces)
    if _TAKES_TEXT.match(" ".join([run.program, *run.arguments[:1]])):
        own_arguments = max(len(run.layers[-1]) - 1, 0)
        head = " ".join(pieces[: len(pieces) - own_arguments])
        inert = [range(len(head) + 1, len(text))]
    return Spelling(text, tuple(inert))
