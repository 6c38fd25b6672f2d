"""Keeping the store current: logs become turns, and a distiller's findings become proposals and relapses."""

from .erasing import Forgotten
from .forgetting import forget
from .handing import propose_turn, submit
from .report import Place, ScanReport
from .request import ScanRequest
from .scanning import rehearse, scan, unread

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
