"""Turning what someone said to an agent into a sentence for a memory file, by pattern and with no parser."""

from .orders import Form, Order, contrasted, order_of
from .tidy import continuing, sentence, trim
from .verbs import VERBS, gerund

__all__ = ["VERBS", "Form", "Order", "continuing", "contrasted", "gerund", "order_of", "sentence", "trim"]
