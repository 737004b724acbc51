"""`python -m fieldgen` is the `fieldgen` command."""

from fieldgen.cli import main

if __name__ == "__main__":
    main()
