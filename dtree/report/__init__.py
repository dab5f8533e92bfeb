"""Results as text: numbers rounded for reading, and tables."""
