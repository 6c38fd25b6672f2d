"""saidonce inside an agent: the entries in its settings, and the hook that they call.

Nothing is imported here, because the hook starts before every tool call.
"""
