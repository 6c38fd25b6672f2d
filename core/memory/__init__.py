"""Memory files: where a rule goes, how it is edited in, and how it is written and taken back safely."""
