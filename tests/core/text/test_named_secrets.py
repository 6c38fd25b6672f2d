import pytest

from saidonce.core.text.redact import redact

NAMES = ["password", "DB_PASSWORD", "smtpPassword", "db.pass", "client_secret", "API_KEY", "apiKey", "auth-token"]
LINKS = [
    "NAME=VALUE",
    "export NAME='VALUE' && make",
    'NAME          = "VALUE"',
    'settings["NAME"] = "VALUE"',
    "putenv('NAME', 'VALUE');",
    'os.getenv("NAME", "VALUE")',
    'NAME: Optional[str] = "VALUE"',
    'const NAME: &str = "VALUE";',
    'var NAME string = "VALUE"',
    'char NAME[] = "VALUE";',
    'NAME := "VALUE"',
    "NAME ?= VALUE",
    "'NAME' => 'VALUE',",
    "NAME <- 'VALUE'",
    'NAME = SecretStr("VALUE")',
    'NAME = b"VALUE"',
    'NAME = """VALUE"""',
    'if (NAME === "VALUE") {',
    'env.NAME || "VALUE"',
    'client.NAME("VALUE")',
    "  NAME: VALUE\n  port: 5432",
    "NAME: >-\n  VALUE\n",
    'NAME =\n    "VALUE"',
    "- name: NAME\n  value: VALUE",
    '{"name": "NAME", "value": "VALUE"}',
    '{\\"NAME\\":\\"VALUE\\"}',
    '<add key="NAME" value="VALUE" />',
    "<NAME>VALUE</NAME>",
    '<NAME encrypted="false">VALUE</NAME>',
    "<key>NAME</key>\n<string>VALUE</string>",
    'variable "NAME" {\n  default = "VALUE"\n}',
    "Server=db;NAME=VALUE;Timeout=5",
    'docker run -e "NAME=VALUE" app',
    "deploy --NAME VALUE --now",
    "ENV NAME VALUE",
    "| NAME | VALUE |",
    "| user | NAME |\n|---|---|\n| ann | VALUE |",
    "user,NAME,role\nann,VALUE,admin",
    "**NAME:** `VALUE`",
    "the NAME is “VALUE”",
    "the NAME for staging is VALUE, I think",
]


@pytest.mark.parametrize("link", LINKS)
def test_any_name_works_with_any_link_and_only_the_value_goes(link):
    for name in NAMES:
        for value in ("t0pS3cr3tV4lue", "Winter(27)!qz9", "9x#k$2%z^w&Q1"):
            text = link.replace("NAME", name)
            clean = text.replace("VALUE", "[redacted]")
            assert redact(text.replace("VALUE", value)) == clean == redact(clean)


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("DB_PASSWORD={}", "ab1,cd2;ef"),
        ("redis://app:{}@cache/0", "a/b#c?d9"),
        ("smtp://ann@example.com:{}@mail.example", "letmein"),
        ("CREATE USER ann IDENTIFIED BY '{}';", "swordfish"),
        ("ALTER ROLE ann WITH PASSWORD '{}';", "swordfish"),
        ("image: db\npassphrase: {}\n", "purple otter lantern drum"),
        ("session({{ secret: '{}' }})", "purple otter"),
        ("${{DB_PASSWORD:-{}}}", "swordfish"),
        ('password = "{}"', 'say \\"friend\\"'),
        ("machine example.com login ann password {}", "hunter2222"),
        ('{{"value": "{}", "name": "DB_PASSWORD"}}', "t0pS3cr3t"),
        ("echo {} | docker login --password-stdin", "t0pS3cr3t"),
        ("vault put API_KEY --data {}", "t0pS3cr3t"),
        ("use {} as the password", "t0pS3cr3t"),
        ("get(url, auth=('ann', '{}'))", "swordfish"),
        ("MAPS_KEY={}", "abc123def456"),
        ("JWT_SECRET={}", "supersecret"),
        ("SECRET_KEY={}", "my-secret-key"),
        ("password: {}", "mypassword"),
        ("export DB_PASSWORD={}", "ab1&foo=c`d',e"),
        ("password: '{}'", "it''s mine"),
        ("password: !!str {}", "hunter22"),
        ('password = (\n    "{}"\n)', "swordfish"),
        ('password: str = Field(default="{}")', "swordfish"),
        ('env.JWT_SECRET || "{}"', "swordfish"),
        ("- value: {}\n  name: DB_PASSWORD", "hunter22"),
        ("ann:{}@tcp(db:3306)/app", "swordfish"),
        ("jdbc:oracle:thin:ann/{}@db:1521", "swordfish"),
        ("redis-cli -h db -a {}", "swordfish"),
        ("пароль: {}", "hunter22"),
    ],
)
def test_awkward_values_go_whole(template, secret):
    assert redact(template.format(secret)) == template.format("[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        'fields = ["password", "email"]',
        '<input type="password" name="pw" />',
        '"password": "Enter your password"',
        'password_file = "db.txt", token_type: "bearer", secretName: tls-cert-2',
        'key: "created_at", sort_key="date2", key={item.id}',
        "bypass=1, monkey: banana42, tokenizer = 'gpt2-large', author: ann2024x",
        "The password is wrong, and the token was rotated.",
        "credentials: 'include'",
        "connect(password=db_password, token=accessToken, api_key=apikey)",
        "secret = secrets.token_hex(32)",
    ],
)
def test_names_about_secrets_and_ordinary_keys_are_left_alone(text):
    assert redact(text) == text
