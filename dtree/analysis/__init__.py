"""The questions asked of a model, one module to a question."""
