"""The library behind saidonce. It knows no terminal."""
