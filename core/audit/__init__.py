"""Finding faults in memory files. A finding's remedy is a proposal like any other.

Code reports only what is certain. What needs a reader is left to a model, if the user has agreed to one.
"""
