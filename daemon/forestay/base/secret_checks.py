"""Confirms that what a secret's pattern has matched is a secret, given its name and its place."""

import re

from forestay.base.secret_values import (
    compiled,
    is_code,
    is_literal,
    is_mixed,
    is_noise,
    looks_generated,
    looks_random,
    stands_for_a_value,
)

_NAMES_SOMETHING_ELSE = (
    r"(?:(?<!app)id|name|file|path|arn|ur[il]|type|hash|sha\d*|version|ref|prefix)s?$"
)
# In `first_pass` and `--- PASS:` the word means something else.
_WHOSE_PASS = r"(?i)(?:db|user|admin|root|smtp|mail|sql|redis|pg|ftp|ssh|auth|proxy|login|mq)_$"
HINTS = (
    *("passw", "secret", "token", "key", "auth", "cred", "login", "jwt", "psk"),
    *("_user ", "connect"),
)
_HINT = rf"(?i){'|'.join(HINTS)}| -[pw] \W?$| -u \w+%$|[?&]code=$".replace(
    "auth", "auth(?!or(?!iz))"
)
_LABELS_NO_SECRET = r"(?i)(?:id|sha\d*|md5|hash|digest|etag|nonce|cursor|ssh-\w+|public.?key)\W*$"
_VARIABLE_OF_NO_SECRET = (
    r"(?:ID|SHA\d*|MD5|HASH|SUM|DIGEST|ETAG|NONCE|COMMIT|REV|REVISION|REF|HEAD|VERSION|TAG|BUILD"
    r"|PUBLIC\w*|FINGERPRINT|NAME|HOST|DIR|PATH|ADDRESS)$"
)


def has_literal(match: re.Match[str]) -> bool:
    return is_literal(match["secret"])


def is_random(match: re.Match[str]) -> bool:
    return looks_random(match["secret"])


def is_given_secret(match: re.Match[str]) -> bool:
    """Judge a value by how much its name says: "password" says more than "key"."""
    name, value = match["name"].lower(), match["secret"]
    called = value + "(" * match.string.startswith("(", match.end())
    if stands_for_a_value(called) or compiled(_NAMES_SOMETHING_ELSE).search(name):
        return False
    if compiled(r"^pwd?$|^pass$|pass(?:word|wd|phrase|code)|secret|credential|api.?key").search(
        name
    ):
        return looks_generated(value, 8) or (
            len(value) >= 8 and is_mixed(value) and not is_code(value)
        )
    return looks_generated(value, 12)


def has_digit(match: re.Match[str]) -> bool:
    return any(map(str.isdigit, match[0]))


def is_password(match: re.Match[str]) -> bool:
    return is_mixed(match["secret"]) and not stands_for_a_value(match["secret"])


def is_generated(match: re.Match[str]) -> bool:
    return looks_generated(match["secret"])


def is_named_secret(match: re.Match[str]) -> bool:
    """Any word can follow "password" in a sentence, so the value itself must give it away."""
    value = match["secret"]
    if stands_for_a_value(match["secret"]):
        return False
    if not match["password"]:
        return looks_generated(value)
    has_symbol = not set(value[:-1]).isdisjoint("!@#$%^&")
    return looks_generated(value, 8) or (has_symbol and is_mixed(value))


def is_secret_variable(match: re.Match[str]) -> bool:
    """Many a `..._KEY` names a column or a cache entry, so its value must look generated."""
    name, value = match["name"], match["secret"]
    if stands_for_a_value(match["secret"]):
        return False
    is_credential = match.string.endswith(("API_", "SECRET_", "ACCESS_"), 0, match.start())
    if name.startswith("KEY") and not is_credential:
        return len(value) >= 12 and is_mixed(value)
    return len(value) >= 6 or name.lstrip("_").startswith(("PASS", "PWD"))


def is_assigned_secret(match: re.Match[str]) -> bool:
    """Tell `password = "hunter2"` from `password = form.password` and `token: str`."""
    name, value = match["name"].lower(), match["secret"]
    if not has_literal(match):
        return False
    if name == "pass" and not compiled(_WHOSE_PASS).search(
        match.string[max(match.start() - 8, 0) : match.start()]
    ):
        return looks_generated(value, 8)
    if name.startswith(("token", "credential")):  # Also the name of a word in a parser.
        long_enough = len(value) >= (8 if is_mixed(value) else 24)
    else:
        long_enough = name.startswith(("pass", "pwd")) or len(value) >= 8
    if not long_enough:
        return False
    if match["quote"]:
        is_passphrase = name.startswith("pass") and "password" not in value.lower()
        return " " not in value or is_passphrase
    if is_code(value):
        return False
    # A plain word is a value in a config file or on a command line, and a variable in code.
    following = match.string[match.end() : match.end() + 1]
    ends = {"=": "\n\r &;", ": ": "\n\r"} | ({" = ": "\n\r"} if name.startswith("pass") else {})
    stands_alone = match["sign"] in ends and following in ends[match["sign"]]
    return is_mixed(value) or (len(value) >= 6 and stands_alone)


def is_near_a_hint(match: re.Match[str]) -> bool:
    """Hashes and most ids have letters of one case, and a path has words between its slashes."""
    value = match["secret"]
    if value in (value.lower(), value.upper()) or not is_noise(value):
        return False
    before = match.string[max(match.start() - 100, 0) : match.start()].rpartition("[redacted]")[2]
    lines = before.split("\n")
    near = "\n".join(lines[-1:] if " " in lines[-1].strip() else lines[-2:])
    return bool(compiled(_HINT).search(near)) and not compiled(_LABELS_NO_SECRET).search(near)


def is_unlabelled_variable(match: re.Match[str]) -> bool:
    """Take a long random value for a secret, unless its name says that it is something else."""
    before = match.string[max(match.start() - 40, 0) : match.start()]
    name = compiled(r"[A-Z][A-Z\d_]{2,}$").search(before)
    if not name or compiled(_VARIABLE_OF_NO_SECRET).search(name[0]):
        return False
    return is_noise(match["secret"]) and looks_generated(match["secret"], 16)


def is_not_words(match: re.Match[str]) -> bool:
    return has_digit(match) or match[0].count("-") == 1
