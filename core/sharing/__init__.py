"""Exporting rules, and importing other people's."""
