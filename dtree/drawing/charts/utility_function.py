"""A utility that is a Python function is charted like the other curves."""

from dtree.drawing.charts.curves import chart

__all__ = ["chart"]
