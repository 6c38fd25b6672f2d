"""An invented team's logs, critiques and memory files, for the demo."""
