"""The framework that every screen is built on."""
