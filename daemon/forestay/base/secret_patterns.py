"""The shapes of secrets, each with a sample that a test runs.

Every stored text is searched, so a pattern runs only when one of its cues occurs in the text, and
none can backtrack far. What a name or a flag introduces must also look like a value.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from forestay.base import secret_checks as checks
from forestay.base.secret_values import is_base64, is_noise


class Secret(NamedTuple):
    name: str
    cues: tuple[str, ...]
    """In lower case. Text that holds none of them cannot match."""
    pattern: str
    """Its group `secret` is replaced, or else the whole match."""
    sample: str
    confirm: Callable[[re.Match[str]], bool] | None = None


_FILL = "a1B2c3D4e5" * 10
# A token may follow an escape as in JSON or a URL, or a terminal's colour code.
_START = r"(?:(?<![\w-])|(?<=\\[nt])|(?<=%\d\w)|(?<=[\[;]\dm)|(?<=[\[;]\d\dm))"

_TELLING = (
    r"(?i:(?=[acdhpstkl])(?P<name>(?:pass(?:word|wd|phrase|code)|secret|token|credential|salt|pepper"
    r"|(?<=[a-z_-])(?:pass|pwd?)(?![a-z])|(?:api.?)?key|auth(?!or)|authorization|signature|hmac|appid|dockerconfigjson|licen[cs]e)"
    r"[\w.-]{0,30}+))"
)
_VALUE = r"(?P<secret>[\w+/~][\w+/=.~%!@#^*-]{7,8192}+)"


def _token(name: str, prefixes: str, body: str, sample: str) -> Secret:
    """A credential that its provider marks with a prefix."""
    starts = prefixes.split()
    prefix = "|".join(map(re.escape, starts))
    pattern = f"(?={prefix}){_START}(?:{prefix}){body}"
    return Secret(name, tuple(prefixes.lower().split()), pattern, starts[0] + sample)


SECRETS = (
    Secret(
        "private key",
        ("private key",),
        # Output is often cut short, so the key's lines count without their closing one.
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:(?!-----)[\s\S]){16,16384}+-----END [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"|(?:(?:\s|\\[nr]|\d{1,6}[→\t:]){1,20}+[A-Za-z0-9+/=]{16,}+)++)",
        f"-----BEGIN RSA PRIVATE {'KEY'}-----\n{_FILL}\n-----END RSA PRIVATE KEY-----",
    ),
    _token("Anthropic or OpenAI project", "sk-ant- sk-proj- sk-or-", r"[\w-]{16,}", _FILL),
    _token("OpenAI", "sk-", r"[\w-]{20,}", _FILL)._replace(confirm=checks.is_not_words),
    _token("Stripe", "sk_live_ sk_test_ rk_live_ whsec_", r"\w{16,}", _FILL),
    _token("GitHub", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"\w{20,}", _FILL),
    _token("GitLab", "glpat-", r"[\w.-]{19,}\w", _FILL),
    _token("AWS", "AKIA ASIA", r"[A-Z0-9]{16,}\b", _FILL[:16].upper()),
    _token("Google", "AIza ya29. GOCSPX-", r"[\w-]{24,}", _FILL),
    _token("Slack", "xoxb- xoxp- xoxa- xoxs- xapp-", r"[A-Za-z0-9-]{10,}", _FILL),
    _token("Slack webhook", "hooks.slack.com/services/", r"[\w/]{20,}", _FILL),
    _token("npm, Hugging Face, Groq or xAI", "npm_ hf_ gsk_ xai-", r"[A-Za-z0-9]{30,}", _FILL),
    _token("Linear, Notion, Perplexity", "lin_api_ ntn_ pplx-", r"[A-Za-z0-9]{30,}", _FILL),
    _token("Replicate or Supabase", "r8_ sbp_", r"[A-Za-z0-9]{30,}", _FILL),
    _token("Docker, Tailscale or age", "dckr_pat_ tskey- AGE-SECRET-KEY-", r"[\w-]{20,}", _FILL),
    _token("Vault", "hvs.", r"[\w-]{24,}", _FILL)._replace(confirm=checks.has_digit),
    _token("Discord webhook", "discord.com/api/webhooks/", r"\d+/[\w-]{20,}", f"1/{_FILL}"),
    Secret("Telegram", (":aa",), r"(?<=\d{8}):AA[\w-]{30,}", f"12345678:AA{_FILL}"),
    _token("PyPI", "pypi-AgE", r"[\w-]{30,}", _FILL),
    _token("DigitalOcean or Shopify", "dop_v1_ shpat_", r"[a-f0-9]{32,}", _FILL.lower()),
    _token("SendGrid", "SG.", r"[\w-]{16,}+\.[\w-]{16,}", f"{_FILL}.{_FILL}"),
    _token("JSON web token", "eyJ", r"[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}", f"{_FILL}." * 2 + _FILL),
    _token(
        "Private key in base64",
        "LS0tLS1CRUdJTi",
        r"[\w+/]{0,24}?(?:UklWQVRF|SSVZBVEU|QUklWQVRF|BSSVZBVEU|JJVkFUR)[\w+/=]++",
        f"BQUklWQVRFIEtFWS0t{_FILL}",
    ),
    _token(
        "Databricks, Doppler or Grafana", "dapi dp.pt. dp.st. glsa_ glc_", r"[\w.+/=-]{30,}", _FILL
    )._replace(confirm=checks.has_digit),
    _token("Atlassian, Postman or Sentry", "ATATT PMAK- sntrys_ sntryu_", r"[\w+/=-]{30,}", _FILL),
    _token(
        "GitLab runner, PlanetScale or Pulumi", "glrt- gldt- pscale_ pul-", r"[\w.-]{24,}", _FILL
    )._replace(confirm=checks.has_digit),
    Secret(
        "random password, which may hold any symbol",
        ("pass", "pwd", "_pw", "secret", "salt", "_key", "identified by", "to-securestring"),
        r"(?i:(?=[psik_])(?:pass(?:word|wd|phrase|code|(?<=[_-]pass)|(?! [^ =]))|pwd|_pw|salt"
        r"|secret(?:_key)?|(?<=[A-Z])_key(?=['\"],)|identified by|(?<=to-)securestring))"
        r"(?:\\?[\"']\]?)?(?:[ \t]{0,60}+(?:=>|:=|[=:])[ \t]{0,60}+|(?<=[\"']), ?(?=[\"'])"
        r"|>|[ \t]{1,60}+)"
        r"(?P<quote>[\"'])??"
        r"(?P<secret>(?(quote)\S{8,200}?(?=(?P=quote)(?:[\s,;)}\]]|\Z)"
        r"(?!\S{0,20}(?P=quote)(?:\s|\Z)))"
        r"|(?![\"']\S{1,200}?[\"'](?:[\s,;)}\]]|\Z))"
        r"\S{8,200}?(?=[,;\"'`]{0,2}(?:\s|\Z)|[;&][A-Za-z][a-z_ ]{2,30}="
        r"|</[A-Za-z]{4}|\\n[A-Z_]{4})))",
        f"DB_PASSWORD={_FILL[:6]}(9x$z",
        checks.is_random,
    ),
    Secret(
        "random password in a URL",
        ("://",),
        r"://[\w.%-]{0,100}+:(?!\d{1,5}[/?\]])(?P<secret>\S{8,100})@(?=[\w\[][^\s@]{0,300}+(?!\S))",
        f"amqp://app:{_FILL[:6]}/9x(z@queue",
        checks.is_random,
    ),
    Secret(
        "random password after a flag",
        ("mysql", "sshpass", "mongo", "redis-cli", "curl", "login"),
        r"(?:mysql\w{0,5}|sshpass|mongo\w{0,7}|redis-cli|curl|login) [^\n]{0,200}?"
        r"(?<= )(?:-[pa] ?|-u [\"']?[\w.@-]{1,100}+:)[\"']?(?P<secret>\S{8,100}?)(?=[\"']?(?!\S))",
        f"redis-cli -a {_FILL[:6]}(9x$z",
        checks.is_random,
    ),
    Secret(
        "password in a URL",
        ("://",),
        # One with a `/` must not be a port, or a port's name, and then a path that holds an `@`.
        r"://[^\s:/@\[]{0,200}+:(?!\d{1,5}[/?]|[\w$]{0,30}(?:port|PORT)/)"
        r"(?P<secret>[^\s/\"'`]{1,200}|[\w/+=!$%^&*~.-]{1,200}+)@(?=[\w\[])",
        f"postgres://app:{_FILL[:12]}@db/shop",
        checks.has_literal,
    ),
    Secret(
        "password in a database's address",
        ("@tcp(", "sqlplus "),
        r"(?:sqlplus [\w -]{1,60}+/|:(?=[^\s:@]{4,100}+@tcp\())(?P<secret>[^\s:@]{4,100}+)@",
        f"app:{_FILL[:12]}@tcp(db)/shop",
        checks.has_literal,
    ),
    Secret(
        "token as a URL's user",
        ("://",),
        r"://(?P<secret>[\w-]{14,200}+)@",
        f"https://{_FILL}@git.example/shop",
        checks.is_generated,
    ),
    Secret(
        "cookie header",
        ("cookie",),
        r"(?i)cookie[\"']?: [\"']?"
        r"(?P<secret>[\w.-]{1,100}+=(?:; |[^\s\"'\\]){14,4096}+)",
        f"Cookie: theme=dark; session={_FILL}",
        checks.is_generated,
    ),
    Secret(
        "authorization header",
        ("bearer ", "authorization"),
        r"(?i)(?=[ab])(?:authorization[\"']?[:=] ?[\"']?(?:basic|token|bearer)"
        r"|bearer(?= [\w.~+/-]{0,40}\d)) (?P<secret>[\w.~+/-]{12,}=*)",
        f"Authorization: Bearer {_FILL}",
        checks.has_literal,
    ),
    Secret(
        "password on a command line",
        ("--password ", "curl "),
        r"(?:--password |curl [^\n]{0,200}?(?:-u|--user) [\"']?[\w.@-]{1,100}:)[\"']?"
        r"(?P<secret>[^\s\"']{4,})",
        f"curl -u app:{_FILL[:12]} localhost",
        lambda match: checks.has_literal(match) and (match[0][0] == "c" or checks.has_digit(match)),
    ),
    Secret(
        "password after -p",
        ("mysql", "sshpass", "docker login"),
        r"(?:mysql\w{0,5} [^\n;&|]{0,200}?(?<= )-p|(?:sshpass |docker login [^\n;&|]{0,200}?)"
        r"(?<= )-p ?)[\"']?(?P<secret>[^\s\"']{4,})",
        f"mysql -u app -p{_FILL[:12]}",
        checks.has_literal,
    ),
    Secret(
        "environment variable",
        ("pass", "pwd=", "secret=", "token=", "key=", "key_base="),
        r"(?P<name>PASS(?:WORD|WD|PHRASE)|_PASS|_PWD|SECRET|TOKEN|KEY(?:_BASE)?)="
        r"[\"']?(?P<secret>(?<=[\"'])[^\n\"']{3,4096}+|[^\s\"'`\\]{3,4096}+)",
        f"DB_PASSWORD={_FILL[:12]}",
        checks.is_secret_variable,
    ),
    Secret(
        "assignment",
        ("passw", "passph", "_pass", "pwd", "secret", "token", "credential", "key"),
        r"(?i)(?=[acempst])"  # The names' first letters. It makes the search four times as fast.
        r"(?P<name>pass(?:word|wd|phrase)|(?<=_)(?:pass|pwd)|secret|token|credentials?"
        r"|(?:api|access|secret|private|auth|account|signing|encryption|master)[_-]?key)"
        r"(?:\\?[\"']\]?)?(?P<sign> {0,60}+(?::=|:-|=>|: ?str(?:ing)? =|=(?!=)|:(?!:)) {0,60}+)"
        r"(?P<quote>\\?[\"'])?"
        r"(?P<secret>(?(quote)(?:(?!(?P=quote))[^\n]){3,4096}+(?=(?P=quote))"
        r"|(?:[^\s\"'`,;&)}\\]|&\w++(?![=.\[-])){3,4096}+))",  # `&page=2` is the next field.
        f"password: {_FILL[:12]}",
        checks.is_assigned_secret,
    ),
    Secret(
        "generated value after a telling name",
        ("pass", "pwd", "secret", "token", "key", "auth", "sig=", "identified by"),
        r"(?i)(?=[apstki])(?!pass: (?:test|benchmark|example|fuzz))"  # A test runner's verdict.
        r"(?:(?P<password>pass(?:word|wd|phrase|(?=[=:]))|pwd(?==)|identified by)"
        r"|secret|token|key|auth(?=\")|sig(?==))(?!_id\b)(?:_[a-z0-9]{1,12}+){0,2}+"
        r"(?:(?:\s{1,20}+(?:is|value:)(?=\s))?[ \"'`*>:=\\]|(?<=:)\s{1,20}+){1,8}+"
        r"(?P<secret>(?(password)[^\s\"'`<>,;()\\]|[\w+/=-]){8,4096}+)",
        f"the password is {_FILL[:12]}",
        checks.is_named_secret,
    ),
    Secret(
        "value of any telling name, aligned, on the next line or as a default in code",
        (
            "pass",
            "secret",
            "token",
            "credential",
            "salt",
            "pepper",
            "key",
            "auth",
            "signature",
            "dockerconfigjson",
            "licen",
            "pw",
            "hmac",
            "appid",
        ),
        _TELLING + r"(?:\\?[\"'])?[\])]?(?:"
        r"[ \t]{0,60}+(?:=>|:=|:-|[=:]|\|\||\?\?|or )[ \t]{0,60}+(?:[|>]-?)?(?:\r?\n[ \t]{1,60}+)?"
        r"|(?<=[\"']),[ \t]?(?:default=)?(?=[\"'])|[ \t]{2,60}+|[ \t]{0,60}+[|│][ \t]{1,60}+"
        r"|[^\n]{0,4}?\s{1,60}+(?:\"\w{1,20}\": \"\w{1,20}\",\s{1,60}+)?"
        r"\"?(?:[Vv]alue|default)\"? ?[:=] ?"
        r"| \{\n(?:[ \t]{1,20}+(?!default)\w[^\n]{0,200}+\n){0,4}+[ \t]{1,20}+default {1,20}+= "
        r"|[^\w\n]{1,8}?(?:(?<=>)|(?=[\"'`]))| (?:is|to): |(?<=[a-z]pass) |(?<=pw) "
        r")(?:[br]?\\?[\"'])?" + _VALUE,
        f"client-key-data: {_FILL}",
        checks.is_given_secret,
    ),
    Secret(
        "data of a Kubernetes secret, under any name",
        ("kind: secret", '"kind": "secret"'),
        r"(?<=  )\"?[\w.-]{1,100}+\"?: \"?(?P<secret>[A-Za-z0-9+/]{6,}+={0,2}+)(?![\w.-])",
        f"kind: Secret\ndata:\n  url: {_FILL}",
        lambda match: is_base64(match["secret"]),
    ),
    Secret(
        "secret that is piped to a command",
        ("-stdin", "--with-token", "login", "secret", "passwd", "sudo -s", " env add "),
        r"(?:echo|printf) (?:-n |[\"']?%s(?:\\n)?[\"']? )?[\"']?(?P<secret>\S{6,4096}?)[\"']? ?\| ?"
        r"[^\n|;]{0,200}?(?:-stdin|--with-token|\blogin\b|\bsecrets? |passwd|sudo -S| env add )",
        f"echo '{_FILL[:12]}' | docker login --password-stdin",
        checks.has_literal,
    ),
    Secret(
        "secret that a command takes",
        (
            "<<<",
            "htpasswd",
            "secret set",
            "redis-cli",
            "storepass",
            "keypass",
            " pass:",
            "login",
            "mongo",
            "auth",
        ),
        r"(?:(?:-stdin|--with-token|sudo -S)[^\n<]{0,100}+<<< ?|htpasswd -\w{0,4}b\w{0,4} \S+ \S+ "
        r"|secret set \w+ (?:--body|-b) |redis-cli [^\n;&|]{0,100}?(?<= )-a |-(?:store|key)pass "
        r"|-pass\w{0,3} pass:|(?: login|mongo\w{0,7}) [^\n;&|]{0,200}?(?<= )-p "
        r"|[aA]uth=?\([\"'][\w.@-]{1,100}+[\"'], ?(?=[\"']))[\"']?(?P<secret>[^\s\"']{6,4096}+)",
        f"htpasswd -b users ann {_FILL[:12]}",
        checks.has_literal,
    ),
    Secret(
        "password that follows a user's name",
        (" -p ", " -w ", "login(", "auth=", "creds=", "credentials="),
        r"(?: -[uUD] \S{1,100}+ -[Pw] |login\([\"'][\w.@-]{1,100}+[\"'], ?(?=[\"'])"
        r"|(?:_AUTH|CREDS|CREDENTIALS)=(?:[\"']?[\w.@-]{1,100}+:)?)"
        r"[\"']?(?P<secret>[^\s\"']{8,200}+)",
        f"sqlcmd -U sa -P {_FILL[:12]}",
        checks.is_password,
    ),
    Secret(
        "line of .pgpass or .netrc",
        (":5432:", "machine "),
        r"(?::5432:[\w*-]{1,64}+:[\w.*-]{1,64}+:"
        r"|machine \S{1,200}+\s{1,20}+login \S{1,200}+\s{1,20}+password )"
        r"(?P<secret>[^\s\"]{4,4096}+)",
        f"db:5432:shop:app:{_FILL[:12]}",
        checks.has_literal,
    ),
    Secret(
        "password in SQL or in a server's settings",
        ("password '", "identified ", "requirepass ", "masterauth "),
        r"(?i)(?=[pirm])(?:(?:(?<=with )|(?<=login )|(?<=encrypted ))password '|identified by '"
        r"|(?<![\w-])(?:requirepass|masterauth) (?=\S{8}))(?P<secret>[^\s']{4,200}+)",
        f"ALTER ROLE app WITH PASSWORD '{_FILL[:12]}'",
        checks.has_literal,
    ),
    Secret(
        "random value of a flag with a telling name",
        ("-token", "-secret", "-key"),
        r"-(?:token|secret|key)[ =][\"']?(?P<secret>[\w.+/=-]{16,4096}+)",
        f"join --token {_FILL[:6].lower()}.{_FILL[:16].lower()}",
        lambda match: is_noise(match["secret"]),
    ),
    Secret(
        "random value of an environment variable, under any name",
        ("=",),
        r"=(?<=[A-Z\d]{3}=)[\"']?(?P<secret>[A-Za-z0-9+_-][\w+/-]{19,4096}+={0,2}+)(?![^\s\"'])",
        f"MAIL_SIGNING={_FILL}",
        checks.is_unlabelled_variable,
    ),
    Secret(
        "random value soon after a telling word, whatever stands between them",
        (*checks.HINTS, " -p ", " -w ", " -u ", "code="),
        r"(?<=[ \n\"'`=:>%])(?=[A-Za-z+/]{0,100}+\d)"
        r"(?P<secret>[A-Za-z0-9+/]{12,4096}+={0,2}+)(?![\w(-]|\.\w)",
        f"smtp.login('ann', '{_FILL[:12]}')",
        checks.is_near_a_hint,
    ),
)
