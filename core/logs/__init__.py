"""How to read any log, whichever agent wrote it."""
