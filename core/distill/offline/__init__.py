"""The distiller that needs no model, no download and no network. Importing it loads numpy.

1. `clauses` cuts a turn into clauses, and drops code, logs, quotations and the middle of a long turn.
2. `score` weighs how a clause is said (`tone`, `grammar`), its embedding and its turn, with a logistic model.
3. `cluster` and `lessons` grow clusters of up to six clauses. A second model rates each, and a weak one waits.
4. `word` chooses the clause that best stands alone.
5. `propose` compares the lesson with the lines of memory that are in scope.

`routines` finds chores apart from these steps.

Clauses are near by their stemmed words and by the static embeddings that the `wordllama` package ships (MIT).
Embeddings cannot see negation, so `text.polarity` works out what each clause asks for and rules out.

After changing a cue, a form or a feature, fit `weights.json` again with tests/benchmarks/offline/fit.py.
"""

from .distiller import OfflineDistiller, word_quotes, word_turn

__all__ = ["OfflineDistiller", "word_quotes", "word_turn"]
