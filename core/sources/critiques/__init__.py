"""Critique files: what evaluators and people hand in as JSONL, JSON or CSV."""

from .placing import place_in_projects
from .reader import AGENT, CritiqueFile, looks_like_critiques, read_critiques

__all__ = ["AGENT", "CritiqueFile", "looks_like_critiques", "place_in_projects", "read_critiques"]
