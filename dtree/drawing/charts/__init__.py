"""Matplotlib charts. Each module is named after the analysis whose result it draws."""
