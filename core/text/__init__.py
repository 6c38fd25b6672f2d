"""Reading sentences with no model: their words, negation, similarity, safeguards and secrets."""
