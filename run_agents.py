#!/usr/bin/env python3
"""The `somagent` command line, from a checkout. With no arguments it runs the demo."""

import sys

from somagent.cli.main import main

if __name__ == "__main__":
    main(sys.argv[1:] or ["demo"])
