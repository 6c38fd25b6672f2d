"""Markdown as text in and text out. It knows no rule, agent or store."""
