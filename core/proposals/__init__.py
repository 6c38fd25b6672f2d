"""The only code that writes proposals."""
