"""Readers and writers of model files, one module to a format."""
