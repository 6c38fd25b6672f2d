"""The makers' own programs, in a scratch home, against a mock model. Run these with `make test-agents`.

That installs their npm packages in `.agents/`, and runs them in a network with only loopback.
"""

import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from support.mock_provider import MockProvider

# Read now, before each test's environment is emptied.
PROGRAMS = Path(os.environ.get("AGENTS", ".agents")).absolute() / "node_modules" / ".bin"
NODE = shutil.which("node")

CODEX_SETTINGS = """\
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"

[projects."{project}"]
trust_level = "trusted"
"""


@pytest.fixture
def project(home):
    folder = home / "shop"
    (folder / "src").mkdir(parents=True)
    subprocess.run([shutil.which("git", path=os.defpath), "init", "-q", folder], check=True)
    return folder


@pytest.fixture(autouse=True)
def model(home, project, tmp_path, monkeypatch):
    """Points every agent at the mock, with a dummy key."""
    if [name for _, name in socket.if_nameindex()] != ["lo"] or not PROGRAMS.is_dir():
        pytest.exit("These tests need the agents installed, and a network with only loopback: run `make test-agents`.")
    provider = MockProvider()
    for folder in ("bin", "tmp"):
        (tmp_path / folder).mkdir(exist_ok=True)
    (tmp_path / "bin" / "node").symlink_to(NODE)
    keys = "ANTHROPIC_API_KEY MOCK_KEY CODEX_API_KEY GEMINI_API_KEY"
    quiet = """CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_TELEMETRY DISABLE_AUTOUPDATER
        OPENCODE_DISABLE_AUTOUPDATE
        OPENCODE_DISABLE_MODELS_FETCH OPENCODE_DISABLE_DEFAULT_PLUGINS OPENCODE_DISABLE_LSP_DOWNLOAD"""
    variables = dict.fromkeys(keys.split(), "dummy") | dict.fromkeys(quiet.split(), "1")
    variables |= dict.fromkeys(("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"), provider.url)
    variables |= {"PATH": f"{tmp_path / 'bin'}:{PROGRAMS}:{os.defpath}", "TMPDIR": tmp_path / "tmp", "PWD": project}
    variables |= {"SHELL": "/bin/bash", "TERM": "xterm-256color", "GEMINI_MODEL": "gemini-2.5-pro"}
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.chdir(project)
    gemini = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
    options = {"baseURL": f"{provider.url}/v1", "apiKey": "dummy"}
    mock = {"npm": "@ai-sdk/openai-compatible", "models": {"mock": {}}, "options": options}
    for name, text in {
        ".codex/config.toml": CODEX_SETTINGS.format(url=provider.url, project=project),
        ".gemini/settings.json": "// My settings\n" + json.dumps(gemini, indent=2),
        ".gemini/trustedFolders.json": json.dumps({str(project): "TRUST_FOLDER"}),
        ".config/opencode/opencode.json": json.dumps({"model": "mock/mock", "provider": {"mock": mock}}),
    }.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    yield provider
    provider.shutdown()
    provider.server_close()
