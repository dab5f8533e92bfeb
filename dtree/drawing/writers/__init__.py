"""One writer to a format. Each only transcribes scenes."""
