"""Finds sentences that could be rules. It adds none: the user accepts each one."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from forestay.base.errors import ForestayError
from forestay.base.files import read_text
from forestay.base.pastes import without_pastes
from forestay.base.redaction import redact
from forestay.base.text import one_line, plural
from forestay.core.models import CamelResult, Omissible
from forestay.core.scope import Scope
from forestay.features.alignment.demands import read_demands
from forestay.features.alignment.forbids import Forbids, Requires, as_meant
from forestay.features.alignment.gist import Gist
from forestay.features.alignment.words import stems
from forestay.features.context.store import messages, sessions
from forestay.features.plan.store import boundaries
from forestay.guards.model import Severity

_FILES = (
    *("AGENTS.md", "CLAUDE.md", "GEMINI.md", "QWEN.md", ".cursorrules", ".windsurfrules"),
    *(".claude/CLAUDE.md", ".claude/rules/*.md", ".cursor/rules/*.md*"),
    *(".github/copilot-instructions.md", ".github/instructions/*.md"),
)
_LARGEST_FILE = 2**18
_SESSIONS, _PROMPTS, _PROMPT_CHARS = 200, 100, 4000
_SHORTEST, _LONGEST = 12, 240
_MOST = 50
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z`])|(?<=[。！？])")
# Code spans are put back as they were, since `**` in one is a glob.
_MARKUP = re.compile(r"(`[^`]*`)|^\s*(?:[-*+>]|\d+[.)])\s+(?:\[.\] )?|\*\*|__(?=\w+__\s)")
_ORDER = re.compile(
    r"(?i)(?:^|[,;:] |\b(?:please|and|but|you) )(?:always|never|do not|don['’]t|avoid|only use"
    r"|make sure|remember to|stop \w+ing|no(?= \w))\b|\bmust\b|^use .*\b(?:not|instead of|only)\b"
    r"|^run .* before\b"
)
_BANNED = re.compile(
    r"(?i)\b(?:never|not|don['’]t|avoid|instead of)\s+(?P<verb>[a-z]+ )?(?:[a-z]+ ){0,3}?"
    r"(?P<named>`[^`]+`(?:(?:,| or| and|, or) `[^`]+`)*)"
)
_RUN_FIRST = re.compile(r"(?i)\brun `([^`]+)` before (?:\w+ )?(commit|push)")
_EDITING = ("edit", "modify", "change", "touch", "delete", "write")
_ADDING = ("install", "import", "add")


class Suggestion(CamelResult):
    """It has the arguments of `save_rule`, and `origin` says where it was found."""

    description: str
    origin: str
    severity: Severity = "warn"
    forbids: Omissible[Forbids] = None
    requires: Omissible[Requires] = None


def find(scope: Scope) -> list[Suggestion]:
    known = {
        _gist(each.description) for each in boundaries.rules(scope) + boundaries.constraints(scope)
    }
    found: dict[frozenset[str], Suggestion] = {}
    for sentence, origin in (*_repeated_orders(scope), *_written_orders(scope.checkout.root)):
        if _gist(sentence) not in known:
            found.setdefault(_gist(sentence), _suggestion(redact(sentence), origin))
    # Those that a guard can check are worth the most.
    return sorted(found.values(), key=lambda each: not (each.forbids or each.requires))[:_MOST]


def _written_orders(root: Path) -> Iterator[tuple[str, str]]:
    for path in (path for pattern in _FILES for path in sorted(root.glob(pattern))):
        with suppress(OSError, ForestayError):
            is_inside = path.resolve().is_relative_to(root) and path.is_file()
            if is_inside and path.stat().st_size <= _LARGEST_FILE:
                for number, paragraph in _paragraphs(read_text(path)):
                    origin = f"{path.relative_to(root)}, line {number}"
                    yield from ((order, origin) for order in _orders(paragraph))


def _paragraphs(text: str) -> list[tuple[int, str]]:
    """Join the wrapped lines of each paragraph or list item, outside code, tables and headings."""
    found: list[tuple[int, str]] = []
    in_code = is_open = False
    for number, line in enumerate(text.splitlines(), 1):
        in_code ^= line.lstrip().startswith(("```", "~~~"))
        if in_code or not line.strip() or line.lstrip().startswith(("```", "~~~", "#", "|", "<")):
            is_open = False
        elif is_open and line.lstrip()[0].islower():
            found[-1] = (found[-1][0], f"{found[-1][1]} {line.strip()}")
        else:
            found.append((number, line))
            is_open = True
    return found


def _repeated_orders(scope: Scope) -> Iterator[tuple[str, str]]:
    said: dict[frozenset[str], dict[int, str]] = defaultdict(dict)
    for session in sessions.of_project(scope.tx, scope.project_id, _SESSIONS):
        for prompt in messages.newest(
            scope.tx, session.id, _PROMPTS, kind="prompt", clip=_PROMPT_CHARS
        ):
            for line in without_pastes(prompt.content).splitlines():
                for order in _orders(line):
                    said[_gist(order)].setdefault(session.id, order)
    for wordings in sorted(said.values(), key=len, reverse=True):
        if len(wordings) > 1:
            yield next(iter(wordings.values())), f"said in {plural(len(wordings), 'session')}"


def _orders(text: str) -> Iterator[str]:
    for sentence in _SENTENCE_END.split(one_line(_MARKUP.sub(r"\1", text))):
        if not _SHORTEST <= len(sentence) <= _LONGEST or sentence.endswith(("?", ":")):
            continue
        # The grammar knows bans in more languages than the pattern does.
        if _ORDER.search(sentence) or (not sentence.isascii() and read_demands(sentence).bans):
            yield sentence


def _gist(sentence: str) -> frozenset[str]:
    """Reduce a sentence to what two wordings of one order share, with whether it is a ban."""
    is_ban = re.search(r"(?i)\b(?:never|not|no|avoid)\b|n['’]t\b", sentence) is not None
    return frozenset([*stems(sentence), "!" * is_ban])


def _suggestion(sentence: str, origin: str) -> Suggestion:
    """Add patterns where the sentence names them plainly, in backticks."""
    suggestion = Suggestion(description=sentence, origin=origin)
    lists: dict[str, list[str]] = defaultdict(list)
    for ban in _BANNED.finditer(sentence):
        verb = (ban["verb"] or "use").strip().lower()
        for name in re.findall(r"`([^`]+)`", ban["named"]):
            if verb in _EDITING and re.fullmatch(r"\S*[/.*]\S*", name):
                lists["paths"].append(name)
            elif verb in _ADDING and re.fullmatch(r"[\w@/.-]+", name):
                lists["packages"].append(name)
            elif verb in ("run", "use") and re.fullmatch(r"[a-z][\w-]*(?: [\w./=-]+)*", name):
                # One word may as well be a type or a keyword, as in "do not use `any`".
                if verb == "run" or " " in name or any(Gist(name).senses("member")):
                    lists["commands"].append(_command(name))
            elif verb in ("use", "call"):
                lists["terms"].append(name.removesuffix(")"))
    with suppress(ValueError):
        suggestion.forbids = as_meant(Forbids.model_validate(lists)) or None
    if first := _RUN_FIRST.search(sentence):
        suggestion.requires = Requires(before=f"^git {first[2].lower()}", passed=_command(first[1]))
    return suggestion


def _command(words: str) -> str:
    """Match a command by its words, with its options anywhere after them."""
    escaped = " ".join(map(re.escape, words.split())).replace("\\-", "-")
    return "^" + escaped.replace(" -", "( .*)? -") + "( |$)"
