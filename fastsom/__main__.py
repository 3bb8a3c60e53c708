"""Run the command line as ``python -m fastsom``."""

import sys

from fastsom.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
