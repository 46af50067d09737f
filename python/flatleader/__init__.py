"""Forecast each value before seeing it, and say which distribution explains the data."""
