import pytest

from saidonce.core.text.redact import redact, redact_end
from support.logs import agent, call, turns_in, user

# Keys are put together here, so that no scanner takes this file for a leak.
BODY = "a1B2c3D4" * 5
KEY_START, KEY_END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))


@pytest.mark.parametrize(
    "secret",
    [
        *(start + BODY for start in ("sk-ant-api03-", "sk-proj-", "sk-", "sk_live_", "ghp_", "github_pat_", "glpat-")),
        *(start + BODY for start in ("AIza", "ya29.", "xoxb-12-", "hf_", "npm_", "pypi-Ag", "whsec_", "gsk_")),
        "AKIA" + "A1B2C3D4" * 2,
        "AKIA" + "A1B2C3D4" * 2 + f",{BODY}",
        f"eyJ{BODY}.eyJ{BODY}.{BODY}",
        f"{KEY_START}\n{BODY}\n{BODY}==\n{KEY_END}",
        f"{KEY_START}\\n{BODY}\\n{KEY_END}",
        f"{KEY_START}\n{BODY}\n{BODY}",
    ],
)
def test_a_key_is_known_by_its_shape(secret):
    assert redact(f"use {secret} for now") == "use [redacted] for now"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("postgres://app:{}@db.example/shop", "p@ss-word"),
        ("redis://:{}@cache:6379", "hunter"),
        ("https://{}@git.example/shop.git", BODY),
        ("-H 'Authorization: Bearer {}'", "opaque-value"),
        ("Authorization: Basic {}", "dXNlcjpwYXNz"),
        ("send bearer {} along", BODY),
        ("Cookie: {}", f"session={BODY}; theme=dark"),
        ("curl -u admin:{} localhost", "letmein"),
        ("password={} and go", "swordfish"),
        ("PGPASSWORD={} psql", "Tr0ub4dor&3"),
        ("DB_PASS={}", "swordfish"),
        ("DB_PASSWORD: {}", "swordfish"),
        ("password: {}\nport: 1", "swordfish"),
        ('{{"password": "{}"}}', "correct horse's battery"),
        ('{{\\"api_key\\":\\"{}\\"}}', "abcdefgh"),
        ("the password is {} for now", "hunter22"),
        ("--token {} --fast", BODY),
        ("export AWS_SECRET_ACCESS_KEY={}", "wJalr/K7MDENG+bPxRfiCY"),
        ("apiKey: '{}',", "abcdefgh"),
        ("?access_token={}&page=2", BODY),
        ("STRIPE_KEY={}", BODY),
        ("API_TOKEN_STAGING={}", BODY),
        ("**API key**: `{}`", BODY),
        ("the token for staging is {}", BODY),
        ("https://maps.example/?key={}&z=1", "0f" * 16),
        ("https://blob.example/a?sv=1&sig={}", BODY),
        ("bot 123456789:{}", "AA" + BODY[:33]),
        ("the password for staging is {}", "Tr0ub4dor&3"),
        ("**Password:** {}", "Tr0ub4dor"),
        ("<password>{}</password>", "Tr0ub4dor"),
        ("mysql -u root -p{} shop", "hunter22"),
        ("\x1b[31m{}\x1b[0m", "ghp_" + BODY),
        ("next%3D{}", "ghp_" + BODY),
        ("İİ secret token={} İ", BODY),
    ],
)
def test_a_secret_is_known_by_its_label_and_only_the_value_goes(template, secret):
    clean = template.format("[redacted]")
    assert redact(template.format(secret)) == clean == redact(clean)


@pytest.mark.parametrize(
    "text",
    [
        "Never log the password: it ends up in the CI output.",
        "The token is expired, and the secret: nobody rotates it.",
        "Use Bearer authentication, not basic. The bearer token-based flow is fine.",
        "revert 3f786850e387550fdab836ed7e6dc881de23001b and 550e8400-e29b-41d4-a716-446655440000",
        "see /srv/task-runner-configuration-v2/sk-learn-pipeline-for-orders/token_store.py:120",
        "git@git.example:shop/api.git, https://example.com:8080/a@b and ssh://git@host/repo",
        "the key changed in 3f786850e387550fdab836ed7e6dc881de23001b; key: 550e8400-e29b-41d4-a716-446655440000",
        "the key handler is in useKeyboardShortcutsV2ProviderContext, the auth code in src/Features/OAuth2/Callback",
        "mysql -p shop_database, and the password field is UserPassword2",
        "max_tokens=4096, token_count: 12345678, tests pass: 120",
        "password: str, token: Optional[str] = None, api_key=settings.api_key, password=db_password",
        'token = get_token(), secret=os.environ["S3_SECRET"], if password == other1',
        'API_KEY=$API_KEY_V2 TOKEN="${{ secrets.TOKEN }}" password=<your password> secret=*******',
        'privateKey: Uint8Array, printf("password=%s", p)',
        "private_key=/etc/ssl/site2.pem, PWD=/home/dev",
        "the password is bcrypt-hashed, so use password base64url encoding and the password argon2id hash",
    ],
)
def test_prose_code_hashes_and_paths_are_left_alone(text):
    assert redact(text) == text


def test_a_key_that_began_before_the_kept_end_is_still_redacted():
    assert BODY not in redact_end(f"{KEY_START}\n" + f"{BODY}\n" * 50 + KEY_END, 100)


@pytest.mark.parametrize(
    "secret",
    [
        f"{KEY_START}\n" + f"{BODY}\n" * 50 + KEY_END,
        "value: hunter22\n  name: DB_PASSWORD",
        f"ghp_{BODY * 32} value: hunter22\n  name: DB_PASSWORD",
    ],
    ids=["key", "named below", "after a long token"],
)
def test_a_secret_that_ends_or_is_named_after_the_kept_start_is_still_redacted(secret):
    text = f"cat {secret}\n" + "and more\n" * 200
    (turn,) = turns_in(agent(1, call("Bash", command=text)), user(2, "Not that."))
    shown = turn.before.removeprefix("Bash: ")
    assert shown[:15] == " ".join(redact(text).split())[:15] != text[:15]
    assert "hunter22" not in shown and BODY not in shown


def test_a_lone_surrogate_hides_no_secret_and_is_kept():
    assert redact("\udc80 password=hunter22 \ud800") == "\udc80 password=[redacted] \ud800"


@pytest.mark.parametrize(
    "unit",
    [
        "sk-",
        "eyJ",
        "eyJaaaaaaaaa.",
        "://a:",
        "token=",
        'token="',
        "token ",
        "key ",
        "pw:",
        "bearer ",
        KEY_START,
        "a1",
        "\\n",
    ],
)
def test_text_made_to_cause_backtracking_is_got_through(unit):
    """At this length a quadratic pattern would run for minutes."""
    text = f"{KEY_START} @ password=" + unit * (100_000 // len(unit)) + " \nthe end"
    assert redact(text).endswith("the end")
