"""The rollback and the flip, and a package for each further kind of question."""
