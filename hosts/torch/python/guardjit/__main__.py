"""`python -m guardjit` runs a program under enable(), as it is."""

import sys

from ._runner import main

if __name__ == "__main__":
    sys.exit(main())
