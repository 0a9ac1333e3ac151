"""`python -m exactzoo.comparisons` is the `exactzoo` command."""

from .cli import main

if __name__ == "__main__":
    raise SystemExit(main())
