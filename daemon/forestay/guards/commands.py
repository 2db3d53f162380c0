"""Matches `commands` patterns, and picks out the part of a command in which `terms` count."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from forestay.guards.patterns import Matcher
from forestay.shell.commands import (
    Invocation,
    operands,
    program_name,
    script_of,
)
from forestay.shell.files import inline_code
from forestay.shell.syntax import Word

_MESSAGE_OPTION = re.compile(r"-[a-z]?m|--(?:message|title|body|notes|grep)")

# Their arguments are text to print or to look for, quoted or not.
_TAKES_TEXT = re.compile(
    r"(?:echo|printf|[ef]?grep|rg|ag|ack|man|which|whereis|type|command|git (?:grep|log))(?: |$)"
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
    for start, end in matcher(source, text):
        inside_word = start > 0 and text[start - 1 : start + 1].isalnum()
        first_visible = end - len(text[start:end].lstrip())
        if not inside_word and not any(first_visible in span for span in spelling.inert):
            return True
    return False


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
