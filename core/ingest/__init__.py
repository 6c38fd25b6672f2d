"""Keeping the store current: logs become turns, and a distiller's findings become proposals and relapses."""

from .forgetting import Forgotten, forget
from .request import Place, ScanReport, ScanRequest
from .scanning import rehearse, scan, unread
from .submissions import propose_turn, submit

__all__ = [
    "Forgotten",
    "Place",
    "ScanReport",
    "ScanRequest",
    "forget",
    "propose_turn",
    "rehearse",
    "scan",
    "submit",
    "unread",
]
