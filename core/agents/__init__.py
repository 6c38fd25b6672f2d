"""One module for each coding agent. `base.py` says what such a module holds, and `registry.py` loads them."""

NAMES = ("claude-code", "codex", "gemini", "cursor", "copilot", "vscode", "opencode", "pi")
"""Every agent, by the name of its module. Help texts and settings use this list, which costs nothing to import."""
