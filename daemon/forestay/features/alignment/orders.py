"""Picks out of a prompt the sentences that the user typed, and those that give an order."""

import re
from collections.abc import Iterator

from forestay.features.alignment.grammar import cue, language_of, word_list
from forestay.features.alignment.intent import MAX_LENGTH

_LONGEST_SENTENCE = 400
_OPENING_CHARS = 50
# A longer prompt is a pasted document, with the user's own words before or after it.
_TYPED_CHARS = 800

_FENCED = re.compile(r"(?s)```.*?(?:```|\Z)|<([\w-]+)>\n.*?</\1>")
_QUOTED = re.compile(r'["“][^"“”\n]*\s[^"“”\n]*\s[^"“”\n]*["”]')
_MACHINE_LINE = re.compile(
    r"\t| {4}|\s*[>$#+@|\[{<❯➜×│✓✗]|\S+[$#] |\s*\d[\d/:.-]{4}"  # Code, quotes, shells, times
    r"|\s*(?:[A-Z]{4,}|\S+\.\S+|(?i:\w*error|fatal|warning|hint|remote|panic)):(?:\s|$)"
    r"|\s*(?:DEBUG|INFO|WARN|ERROR|FAIL|TRACE)"
)
_PLAIN_WORD = re.compile(r"[(\"'`*]*(?:[^\W\d_]|['’，。、：！？-])+[)\"'`*]*[.,:;!?]*")
_SENTENCE_END = re.compile(r"(?<=[.!?;:])\s|[\n。；！？]| [-–—] ")
_CLAUSE_END = re.compile(r"(?i), | (?:and|then|but|so) ")
# What people put in front of an order.
_LEAD_IN = re.compile(
    r"(?i)(?:\W+|\d+[.)]|(?:ok(?:ay)?|yes|yeah|yep|sure|now|also|just|please|pls|then|and|so|but"
    r"|maybe|actually|first|next|finally|simply|go ahead|feel free to|try to|let['’]?s|let us"
    r"|(?:can|could|would|will|shall) (?:you|we)|why (?:not|don['’]?t (?:you|we))|I think"
    r"|(?:we|you)(?:['’]ll| will| can| should| must| need to| have to)"
    r"|(?:I|we)(?:['’]d| would)? (?:want|like|need)(?: you| us)? to)\b)*"
)
_WANTS = re.compile(r"(?i)(?:I|we)(?:['’]d| would)? (?:want|like|need) ")
_VERB_FORM = re.compile(r"(?:[A-Z]?[a-z'’-]+|[A-Z'’]+) ")
_STATEMENT = re.compile(
    r"(?i)\w+(?:(?<!e)ed|(?<!br)ing|[^su]s)\b|\w+['’]|\w+ (?:I|we|they)\b|(?:\S+ ){1,3}?"
    r"(?:is|are|was|were|has|had|does|did|seems?|looks?|fail(?:s|ed)|works|worked)(?:n['’]?t)?\b"
)


def orders(prompt: str) -> Iterator[str]:
    """Yield each sentence that asks for something, from its verb on."""
    for sentence in sentences(prompt):
        if not _may_be_english(sentence):
            yield sentence
        elif order := _order_in(sentence):
            yield order


def sentences(prompt: str) -> Iterator[str]:
    """Yield the sentences that the user typed, without what was pasted or quoted."""
    text = _FENCED.sub("\n\n", prompt[: 8 * MAX_LENGTH])
    paragraphs = [each for each in re.split(r"\n\s*\n", text) if each.strip()]
    if sum(map(len, paragraphs)) > _TYPED_CHARS:
        paragraphs[1:-1] = []
    typed = "\n".join(line for each in paragraphs for line in _typed_lines(each))
    for sentence in _SENTENCE_END.split(_QUOTED.sub("…", typed[:MAX_LENGTH])):
        if 0 < len(sentence.strip()) <= _LONGEST_SENTENCE:
            yield sentence.strip()


def clauses(order: str) -> list[str]:
    """Split an order into its parts, each from its verb on."""
    return [without_lead_in(clause) for clause in _CLAUSE_END.split(order)]


def without_lead_in(text: str) -> str:
    return _LEAD_IN.sub("", text, count=1)


def _typed_lines(paragraph: str) -> list[str]:
    """Leave out a program's output, from its first line to its last, and what a colon presents."""
    lines = paragraph.splitlines()
    pasted = [at for at, line in enumerate(lines) if _is_pasted(line)]
    if not pasted:
        return lines
    first = next((at + 1 for at in range(pasted[0]) if lines[at].endswith(":")), pasted[0])
    return lines[:first] + lines[pasted[-1] + 1 :][-1:]


def _is_pasted(line: str) -> bool:
    words = line[:MAX_LENGTH].split()
    plain = sum(bool(_PLAIN_WORD.fullmatch(word)) for word in words)
    return bool(_MACHINE_LINE.match(line[:200])) or (line.isascii() and 3 * plain < len(words))


def _may_be_english(sentence: str) -> bool:
    """Only English is read for its mood. One stray word does not make another language."""
    language = language_of(sentence)
    common = word_list(language, "common") - word_list("en", "common")
    foreign = [word for word in sentence.lower().split() if word in common and len(word) > 1]
    return language == "en" or (sentence.isascii() and len(set(foreign)) < 2)


def _order_in(sentence: str) -> str:
    """Find the first clause that opens with a verb, and give the sentence from there."""
    for start in [0, *(end.end() for end in _CLAUSE_END.finditer(sentence))]:
        rest = without_lead_in(sentence[start:])
        # Far into a statement, a verb is part of it unless something like "can you" leads.
        is_opening = start <= _OPENING_CHARS or len(rest) < len(sentence[start:].strip()) - 4
        if is_opening and (_WANTS.match(rest) or _is_order(_CLAUSE_END.split(rest)[0])):
            return rest
    return ""


def _is_order(clause: str) -> bool:
    words = re.findall(r"[\w'’]+", clause.lower())
    if len(words) < 2 or not _VERB_FORM.match(f"{clause.rstrip('.!')} "):
        return False
    if re.match(r"(?i)don['’]?t |do (?:not|an?|it) |never ", clause):
        return True
    is_verb = words[0] not in word_list("en", "common") or cue("en", "adopting").fullmatch(words[0])
    return bool(is_verb) and not _STATEMENT.match(clause)
