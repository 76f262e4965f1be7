"""Set up .venv and run the tests. Arguments go to pytest: python3 scripts/run_tests.py tests/core -x"""

import sys

import environment

if __name__ == "__main__":
    environment.prepare("[dev]")
    environment.run("-m", "pytest", *sys.argv[1:])
