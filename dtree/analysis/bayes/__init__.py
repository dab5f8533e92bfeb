"""Updating a prior from data, and how large a sample to take."""
