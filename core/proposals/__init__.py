"""The life of a proposal, below the reviewer's commands: how it is stored, grows, and is set against memory.

Only `queue.py` writes the proposals table. `actions.py` has one record for each kind of proposal.
"""
