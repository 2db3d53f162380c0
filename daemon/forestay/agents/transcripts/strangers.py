"""Tell whether something in a shape that we do not know holds a conversation all the same."""

import re

from forestay.agents.transcripts.fields import blocks, string

_SPEAKERS = ("user", "human", "assistant", "model", "ai")
_SPEAKER_KEYS = ("role", "type", "kind", "speaker", "author", "from", "sender", "who")
_SPEAKER = re.compile(
    rf"(?:{'|'.join(_SPEAKERS)})(?:[._-]?(?:message|msg|turn|prompt|reply|v\d+))*", re.I
)
_SPEAKER_IN_JSON = re.compile(rf'"(?:{"|".join(_SPEAKER_KEYS)})"\s*:\s*"{_SPEAKER.pattern}"', re.I)
_LIST_OF_TURNS = re.compile(
    r'"(?:messages|conversation|turns|chatMessages|requests)"\s*:\s*\[\s*\{'
)
_SPEAKER_ON_A_LINE = re.compile(r"\A\s*user:\s*\n", re.I)
_TABLE = re.compile(
    r"(?i)(?:^|_)(?:message|part|turn|conversation|chat|bubble|entry)s?(?:_v\d+)?$|^session_v\d+$"
)
# In Gemini's API a block has no type, and one of its keys says what it is.
_NOT_TEXT = frozenset(
    {"functionCall", "functionResponse", "toolCall", "toolResponse", "inlineData", "fileData"}
    | {"executableCode", "codeExecutionResult", "thought", "thoughtSignature"}
)
_DEEPEST = 3


def record_holds_conversation(value: object, depth: int = _DEEPEST) -> bool:
    if not isinstance(value, dict) or not depth:
        return False
    named = (value.get(key) for key in _SPEAKER_KEYS)
    if any(isinstance(each, str) and _SPEAKER.fullmatch(each) for each in named):
        return True
    return any(record_holds_conversation(inner, depth - 1) for inner in value.values())


def hides_text(content: object) -> bool:
    """Tell whether a message's content has a block of text that is not where we look for it."""
    for block in blocks(content):
        kind = string(block.get("type")).lower()
        is_text = kind.endswith("text") if kind else block and _NOT_TEXT.isdisjoint(block)
        if is_text and not isinstance(block.get("text"), str):
            return True
    return False


def text_holds_conversation(head: str) -> bool:
    """Judge a file by its beginning."""
    if head.lstrip().startswith(("{", "[")):
        return bool(_SPEAKER_IN_JSON.search(head) or _LIST_OF_TURNS.search(head))
    return bool(_SPEAKER_ON_A_LINE.search(head))


def table_holds_conversation(name: str) -> bool:
    return bool(_TABLE.search(name))
