"""Lessons and exercises, made from any model."""
