"""Splits a shell line into simple commands. It accepts any text, in one pass, and runs nothing."""

import re
from dataclasses import dataclass, field

_MAX_NESTING = 32
_MAX_STEPS = 40_000  # About 10,000 words, outside here-documents.
_STEPS_OF_A_HEREDOC = 20
UNREAD = "(unread)"
"""The command that stands for the rest of a line that is too long to read."""

_BLANK = re.compile(r"(?:[ \t\r]|\\\r?\n)+|#[^\n]*")
_REDIRECT = re.compile(r"\d{0,3}(&>>?|>>|>\||>&|>(?!\()|<<<|<<-?|<&|<>|<(?!\())[ \t]*")
_SEPARATOR = re.compile(r"\|\||\|&?|&&?|;+|\n")
# Parentheses are plain in an array, and in a folder's name such as `app/(auth)`.
_PLAIN = re.compile(r"[^ \t\r\n|&;()<>'\"\\$`]+|(?<=[=/])\([^()`]*+\)")
_PLAIN_IN_QUOTES = re.compile(r"[^\"\\$`]+")
_SINGLE_QUOTED = re.compile(r"'([^']*)'?")
_ANSI_QUOTED = re.compile(r"(?s)\$'((?:[^'\\]|\\.)*+)'?")
_BACKTICKED = re.compile(r"(?s)`((?:[^`\\]|\\.)*+)`?")
_EXPANSION = re.compile(r"\$\(\([^()]*+\)\)|\$\{[^{}$`]*+\}")


@dataclass(frozen=True)
class Word:
    text: str
    quoted: bool = False


@dataclass(eq=False)
class SimpleCommand:
    """A command's words and redirections. `subshells` says where each `(` around it opens."""

    subshells: tuple[int, ...] = ()
    words: list[Word] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)
    here_text: str = ""
    joined_by: str = ""
    """The operator before it, such as `&&`, `;` or `|`."""
    piped_from: "SimpleCommand | None" = field(default=None, repr=False)


def parse(line: str) -> list[SimpleCommand]:
    """Split a line into commands, in running order: a substitution comes before its command."""
    parser = _Parser(line)
    parser.read_list(())
    unread = [SimpleCommand(words=[Word(UNREAD)])] if parser.at < len(line) else []
    return parser.commands + unread


def unescape(text: str) -> str:
    """Expand the line breaks and tabs of `printf` and `$'...'`."""
    return re.sub(
        r"\\([nt'\\])", lambda found: {"n": "\n", "t": "\t"}.get(found[1], found[1]), text
    )


class _Parser:
    def __init__(self, line: str) -> None:
        self.line = line
        self.at = 0
        self.steps = 0
        self.commands: list[SimpleCommand] = []
        self.awaiting_heredocs: list[tuple[SimpleCommand, Word]] = []

    def may_go_on(self) -> bool:
        self.steps += 1
        return self.at < len(self.line) and self.steps < _MAX_STEPS

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.line, self.at):
            self.at = found.end()
        return found

    def skip(self, *tokens: str) -> bool:
        for token in tokens:
            if self.line.startswith(token, self.at):
                self.at += len(token)
                return True
        return False

    def read_list(self, subshells: tuple[int, ...], joined_by: str = "") -> None:
        """Read up to the parenthesis that closes this subshell, or to the end."""
        command = SimpleCommand(subshells, joined_by=joined_by)
        while self.may_go_on():
            if self.take(_BLANK):
                continue
            if redirect := self.take(_REDIRECT):
                self.read_redirect(redirect[1], command)
            elif separator := self.take(_SEPARATOR):
                if separator[0] == "\n":
                    self.read_heredocs()
                command = self.finish(command, separator[0])
            elif self.skip("("):
                command = self.finish(command)
                self.read_subshell(subshells, command.joined_by)
                command = SimpleCommand(subshells)
            elif self.skip(")"):
                if subshells:
                    break
                command = self.finish(command)
            else:
                command.words.append(self.read_word(subshells))
        self.finish(command)

    def finish(self, command: SimpleCommand, operator: str = "&&") -> SimpleCommand:
        """Record a command and start the next. An operator carries over an empty line."""
        if not (command.words or command.outputs):
            command.joined_by = command.joined_by or operator
            return command
        self.commands.append(command)
        source = command if operator in ("|", "|&") else None
        return SimpleCommand(command.subshells, joined_by=operator, piped_from=source)

    def read_subshell(self, subshells: tuple[int, ...], joined_by: str = "&&") -> None:
        if len(subshells) < _MAX_NESTING:
            self.read_list((*subshells, self.at), joined_by)

    def read_redirect(self, operator: str, command: SimpleCommand) -> None:
        target = self.read_word(command.subshells)
        if operator == "<<<":
            command.here_text = target.text
        elif operator.startswith("<<"):
            self.awaiting_heredocs.append((command, target))
        elif operator == "<":
            command.inputs.append(target.text)
        elif ">" in operator and target.text:
            names_descriptor = operator == ">&" and (target.text.isdigit() or target.text == "-")
            if not names_descriptor:
                command.outputs.append(target.text)

    def read_heredocs(self) -> None:
        awaiting, self.awaiting_heredocs = self.awaiting_heredocs, []
        for command, delimiter in awaiting:
            if not self.may_go_on():
                return
            self.steps += _STEPS_OF_A_HEREDOC
            closing = rf"\n\t*+{re.escape(delimiter.text)}[\t\r]*+(?:\n|\Z)"
            found = re.compile(closing).search(self.line, self.at - 1)
            end, after = (found.start() + 1, found.end()) if found else (len(self.line),) * 2
            command.here_text, self.at = self.line[self.at : end], after

    def read_word(self, subshells: tuple[int, ...]) -> Word:
        pieces, quoted = [], False
        while self.may_go_on():
            if plain := self.take(_PLAIN):
                pieces.append(plain[0])
            elif single := self.take(_SINGLE_QUOTED):
                pieces.append(single[1])
                quoted = True
            elif ansi := self.take(_ANSI_QUOTED):
                pieces.append(unescape(ansi[1]))
                quoted = True
            elif self.skip('"'):
                pieces.append(self.read_double_quoted(subshells))
                quoted = True
            elif self.skip("\\"):
                pieces.append(self.read_character().strip("\n"))
            elif self.skip("<(", ">("):
                self.read_subshell(subshells)
                pieces.append("/dev/fd/63")
            elif self.line[self.at] in "$`":
                pieces.append(self.read_expansion(subshells))
            else:
                break
        return Word("".join(pieces), quoted)

    def read_double_quoted(self, subshells: tuple[int, ...]) -> str:
        pieces = []
        while self.may_go_on() and not self.skip('"'):
            if plain := self.take(_PLAIN_IN_QUOTES):
                pieces.append(plain[0])
            elif self.skip("\\"):
                escaped = self.read_character()
                pieces.append(escaped.strip("\n") if escaped in '"\\$`\n' else "\\" + escaped)
            else:
                pieces.append(self.read_expansion(subshells))
        return "".join(pieces)

    def read_expansion(self, subshells: tuple[int, ...]) -> str:
        """Record a substitution's commands. `$()` stands for its unknown output."""
        if expansion := self.take(_EXPANSION):
            return expansion[0]
        if self.skip("$("):
            self.read_subshell(subshells)
        elif backticked := self.take(_BACKTICKED):
            inner = _Parser(backticked[1])
            inner.read_subshell((*subshells, self.at))
            self.commands += inner.commands
            self.steps += inner.steps
        else:
            return self.read_character()
        return "$()"

    def read_character(self) -> str:
        self.at += 1
        return self.line[self.at - 1 : self.at]
