"""`python -m selfsr_cli` is the same as `selfsr`."""

from selfsr_cli.cli.main import main

main(prog_name="selfsr")
