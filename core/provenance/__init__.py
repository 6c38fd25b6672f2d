"""Keeping memory in health: where a line came from, whether it works, what to prune, and sharing it."""
