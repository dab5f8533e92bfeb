"""The `dtree` command. Each module reads arguments, calls the library and prints."""
