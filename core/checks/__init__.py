"""Checks on rules: did agents keep to them? The hook imports `matcher`, so this file imports nothing."""
