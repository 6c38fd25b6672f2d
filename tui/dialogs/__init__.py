"""Dialogs. An action awaits one with `shell.ask(...)`, and gets None if the user cancels."""
