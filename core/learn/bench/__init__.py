"""The experiment: no feedback, critique-then-rewrite, and memory with feedback, on the same tasks."""

from .charts import save_charts
from .design import ARMS, PROTOCOLS, Chain, Design, draw_chains
from .run import Bench, estimate, reviewed_notes
from .summary import PAPER, Report, Row
from .tasks import Task, load_tasks

__all__ = [
    "ARMS", "PAPER", "PROTOCOLS", "Bench", "Chain", "Design", "Report", "Row", "Task", "draw_chains", "estimate",
    "load_tasks", "reviewed_notes", "save_charts",
]  # fmt: skip
