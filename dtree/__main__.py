"""`python -m dtree` is the `dtree` command."""

from dtree.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
