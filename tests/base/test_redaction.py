import base64
import json
import random
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forestay.base.redaction import redact, without_binary
from forestay.base.secret_patterns import SECRETS

VALUE = "Zq8" + "r4Lm0x7Tn2Vb"
KEY_LINE = "MIIE" + "vQIBADANBgkq" * 5
KEY_OPENING = "-----BEGIN PRIVATE " + "KEY-----"
each_secret = pytest.mark.parametrize("secret", SECRETS, ids=lambda secret: secret.name)


@each_secret
@pytest.mark.parametrize("around", ["{}", "use {} today", 'echo "{}"', "first\\n{}\n", "钥匙{} 好"])
def test_each_pattern_removes_its_sample(secret, around):
    cleaned = redact(around.format(secret.sample))
    before, after = around.split("{}")
    assert "a1b2c3" not in cleaned.lower()
    assert cleaned.startswith(before) and cleaned.endswith(after)


@pytest.mark.parametrize(
    "template",
    [
        "export API_KEY={}",
        "AWS_SECRET_ACCESS_KEY={}",
        "PGPASSWORD={} psql",
        "SECRET_KEY_BASE={}",
        "STRIPE_KEY={}",
        'password = "{}"',
        "password: {}",
        "db_pass: '{}'",
        '{{"client_secret": "{}", "id": 1}}',
        '"{{\\"apiKey\\": \\"{}\\"}}"',
        'config["token"] = "{}"',
        'token := "{}"',
        'api_key: str = "{}"',
        "x-api-key: {}",
        "//registry.example/:_authToken={}",
        "https://example.com/feed?access_token={}&page=2",
        "Server=db;Password={};Timeout=5",
        "redis://:{}@cache:6379",
        "login --password {} --verbose",
        "mysql -u root -p{} shop",
        "sshpass -p {} ssh box",
        "docker login -u me -p {} registry",
        "https://{}@git.example/shop.git",
        "My password is {}, so log in.",
        "deploy --token {} --verbose",
        "<password>{}</password>",
        "machine box login me password {}",
        "CREATE USER app WITH PASSWORD '{}';",
        "CREATE USER app IDENTIFIED BY '{}';",
        "Server=db;Pwd={};",
        'STRIPE_KEY = "{}"',
        "TOKEN_GITHUB={}",
        "ENV API_TOKEN {}",
        "**Password:** `{}`",
        "API key: {}",
        "password:\n  {}",
        "- name: DB_PASSWORD\n  value: {}",
        '{{"auth": "{}"}}',
        "https://example.com/map?key={}&zoom=2",
        "    client-key-data: {}",
        "_auth={}",
        "Authorization: {}",
        'db_password         = "{}"',
        "define('DB_PASSWORD', '{}');",
        "echo '{}' | docker login --password-stdin",
        "printf %s {} | gh auth login --with-token",
        "gh secret set DEPLOY --body {}",
        "SESSION_SALT={}",
        "GITHUB_TOKEN_CI={}",
        "SMTP_PASS: {}",
        '"SecretString": "{}",',
        '"primaryKey": "{}"',
        '{{"name": "API_TOKEN", "value": "{}"}}',
        '<add key="ApiKey" value="{}" />',
        'os.getenv("API_KEY", "{}")',
        'process.env.JWT_SECRET || "{}"',
        "${{API_TOKEN:-{}}}",
        "api_token: |\n  {}",
        "client_token          {}",
        "https://bucket.example/a?X-Amz-Signature={}&x=1",
        "machine box\n  login me\n  password {}",
        "db:5432:shop:app:{}",
        "redis-cli -h cache -a {} ping",
        "keytool -storepass {} -list",
        'requests.get(url, auth=("ann", "{}"))',
        "aws configure set aws_secret_access_key {}",
        "const key = process.env.API_KEY ?? '{}';",
        '<property name="db.password">{}</property>',
        'variable "db_password" {{\n  type    = string\n  default = "{}"\n}}',
        "requirepass {}",
        "Your password is: {}",
        'client.setApiKey("{}");',
        'const API_KEY: &str = "{}";',
        "<key>APIKey</key>\n<string>{}</string>",
        "az keyvault secret set --name db --value {}",
        "sqlcmd -S db -U sa -P '{}'",
        "BASIC_AUTH=ann:{}",
        'smtp.login("ann@example.com", "{}")',
        "docker login --password-stdin <<E\n{}\nE",
    ],
)
def test_only_the_value_is_removed(template):
    assert redact(template.format(VALUE)) == template.format("[redacted]")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("password=swordfish", "password=[redacted]"),
        ("[db]\npassword = swordfish\n", "[db]\npassword = [redacted]\n"),
        ("\x1b[32mghp_" + VALUE * 2, "\x1b[32m[redacted]"),
        ("?note=a%20ghp_" + VALUE * 2, "?note=a%20[redacted]"),
        (f"-H 'Cookie: sid={VALUE}; a=b' x", "-H 'Cookie: [redacted]' x"),
        ("password=Tr0ub4dor&3x && ls", "password=[redacted] && ls"),
        ("password=mysecretpassword", "password=[redacted]"),
        ('api_key = "abcdefghijkl"', 'api_key = "[redacted]"'),
        ("sk-" + "abcDEF" * 6, "[redacted]"),
        ("password: swordfish\nport: 1", "password: [redacted]\nport: 1"),
        ('password = "correct horse battery"', 'password = "[redacted]"'),
        ("DB_PASSWORD=correct_horse_battery", "DB_PASSWORD=[redacted]"),
        ("DB_PASSWORD=Tr0ub4&dor,(3)", "DB_PASSWORD=[redacted]"),
        ('password = "$ecr3t!x"', 'password = "[redacted]"'),
        ("postgres://app:wJal/K7+MD/bPx=@db/shop", "postgres://app:[redacted]@db/shop"),
        ("redis://:open/sesame/@cache", "redis://:[redacted]@cache"),
        ("amqp://app:p@ss@queue/jobs", "amqp://app:[redacted]@queue/jobs"),
        (f"{KEY_OPENING}\n{KEY_LINE}\n{KEY_LINE}\n... cut", "[redacted]\n... cut"),
        (f"1→{KEY_OPENING}\n    2→{KEY_LINE}\n", "1→[redacted]\n"),
        ("a <private>b</private> c", "a [private] c"),
        ("a <PRIVATE>b <private>c</private> d</Private> e", "a [private] e"),
        ("a <private>b <private>c</private> d", "a <private>b [private] d"),
    ],
)
def test_awkward_secrets(text, expected):
    assert redact(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Passwords are hashed with argon2, and the password reset token expires in an hour.",
        "The password: it must have twelve characters.",
        "A bearer instrument. Send Bearer tokens in the Authorization header.",
        "Wrap it in `<private>` tags to keep it out, and carry on.",
        'password = request.form["password"]',
        "def login(user: str, password: str, token: Token | None = None):",
        "connect(password=password, token=self.token, api_key=api_key)",
        "password: hashedPassword\napiKey: DEFAULT_API_KEY\ntoken: 'identifier'",
        "connect(user, password=entered)",
        "client_secret: env.AUTH0_CLIENT_SECRET,",
        'SECRET_KEY = os.environ["SECRET_KEY"]',
        "API_KEY=$API_KEY TOKEN=${TOKEN} PASSWORD=<your password>",
        "MAX_TOKENS=100000 token = next_token()",
        "PRIMARY_KEY=account_id CACHE_KEY=sessions",
        'if password == "": raise ValueError',
        '{"password": "Enter your password", "credentials": "same-origin"}',
        "The password is Base64-encoded, each password Argon2id, and the key is SHA256withRSA.",
        "key: userProfileV2Cache, key 123e4567-e89b-12d3-a456-426614174000, key src/v1/api2/x",
        "self.password = password",
        "first_pass = result\n--- PASS: TestSha256Hmac512 (0.00s)",
        "key_id: 4f9a1c77e0b34d2a9c11\nsecretName: tls-cert-2024\ntoken_count = 123456789",
        "password = args[0]; pwd = get_pw(db); PASSWORD=${DB_PW2}",
        "kind: Secret\nmetadata:\n  name: postgres\n  namespace: defaults",
        "auth failed, request id: 7Hq2Lm9XzT4vB8nR; see /tmp/tmpXk29fLq81zPw/auth/Report2",
        "Fix the token refresh in 3f786850e387550fdab836ed7e6dc881de23001b",
        "private_key: Ed25519PrivateKey, or pass `level=2` to it",
        "secret_key = base64.b64decode(raw)",
        "OLDPWD=/home/dev/shop",
        "https://example.com:8080/@scope/package and git@example.com:team/shop.git",
        "http://localhost:$PORT/@vite/client and http://host:port/users/ann@example.com",
        "[http://localhost:3000](http://localhost:3000/@ann) file://C:/Users/ann@corp/a.txt",
        "postgres://app:${DB_PASSWORD}@db/shop",
        "task-list-component-with-a-long-name2 and sk-learn-is-not-a-provider-key",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "mysql -u root -p shop && mkdir -pv build",
        "GIT_COMMIT=3f786850e387550fdab836ed7e6dc881de23001b",
        "built a.whl sha256=3f786850e387550fdab836ed7e6dc881de23001b",
        "--- PASS: TestAES256GCM (0.00s)",
        f'if pem.startswith("{KEY_OPENING}"): load(pem)',
    ],
)
def test_prose_and_code_stay_intact(text):
    assert redact(text) == text


PIECES = [s.sample for s in SECRETS] + [cue for s in SECRETS for cue in s.cues]
PIECES += ["password", "<private>", "</private>", "=", ": ", '"', "'", " ", "\n", "@", VALUE]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8).map(" ".join))
def test_redacting_again_changes_nothing(text):
    assert redact(redact(text)) == redact(text)


def test_an_unclosed_tag_hides_the_rest_only_of_what_was_typed():
    text = "a <private>never closed\nb"
    assert (redact(text), redact(text, typed=True)) == (text, "a [private]")


@pytest.mark.parametrize(
    "template",
    [
        "DB_PASSWORD={}",
        "export DB_PASSWORD='{}'",
        "password: {}\nport: 1",
        '{{"password": "{}", "id": 1}}',
        "db_password   = {}",
        "login --password {} -v",
        "postgres://app:{}@db/shop",
        "mysql -u root -p'{}' shop",
    ],
)
def test_random_passwords_with_symbols_are_removed(template):
    rng, alphabet = random.Random(7), string.ascii_letters + string.digits + string.punctuation
    passwords = ["".join(rng.choices(alphabet, k=rng.randint(12, 24))) for _ in range(1000)]

    def leaks(password):
        stored = redact(template.format(password))
        return any(password[at : at + 6] in stored for at in range(len(password) - 5))

    assert len(list(filter(leaks, passwords))) <= 10


IMAGE = base64.b64encode(b"\x89PNG\r\n\x1a\n" + random.Random(1).randbytes(2000)).decode()
BYTES = random.Random(2).randbytes(2000)


@pytest.mark.parametrize(
    "wrapped",
    [
        f"![a](data:image/svg+xml;base64,{IMAGE[20:80]})",
        f'{{"type": "image", "data": "{IMAGE}"}}',
        base64.b64encode(BYTES).decode(),
        base64.encodebytes(BYTES).decode(),
        json.dumps(base64.encodebytes(BYTES).decode()),
        BYTES.decode(errors="replace"),
    ],
    ids=range(6),
)
def test_binary_data_is_left_out(wrapped):
    assert len(without_binary(wrapped)) < 60


def test_long_lists_of_names_are_not_binary():
    listing = "".join(f"src/Components/Billing{n}/InvoiceTable{n * n}Row\n" for n in range(200))
    assert without_binary(listing + "-" * 5000) == listing + "-" * 5000
