"""The health of memory. Each finding comes with a remedy, which is a proposal like any other."""

from .findings import Finding
from .run import AuditReport, audit, check

__all__ = ["AuditReport", "Finding", "audit", "check"]
