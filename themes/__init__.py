"""Colour themes for the app."""
