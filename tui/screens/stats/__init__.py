"""The Stats screen: acceptance, the funnel, relapses and spending."""

from .screen import StatsScreen

__all__ = ["StatsScreen"]
