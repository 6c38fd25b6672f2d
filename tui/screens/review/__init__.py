"""The Review screen."""

from .screen import ReviewScreen

__all__ = ["ReviewScreen"]
