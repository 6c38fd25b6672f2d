"""Turns to critiques to proposals: one protocol, an offline distiller and a model distiller."""
