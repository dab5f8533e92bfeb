"""Sensitivity analysis: the one rollback, over arrays of scenarios."""
