"""Moved to `markdown_files`."""

from ..markdown_files import exists, identity, resolved

__all__ = ["exists", "identity", "resolved"]
