"""Approved rules as a staging folder, one Markdown document, a patch or JSON."""

from .run import ExportReport, ExportRequest, Format, export

__all__ = ["ExportReport", "ExportRequest", "Format", "export"]
