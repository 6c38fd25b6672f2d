"""Turning what someone said to an agent into a sentence for a memory file, by pattern and with no parser."""

from .orders import Form, Order, contrasted, order_of
from .words import VERBS, continuing, gerund, sentence, trim

__all__ = ["VERBS", "Form", "Order", "continuing", "contrasted", "gerund", "order_of", "sentence", "trim"]
