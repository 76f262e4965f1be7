"""The process behind `selfsr` and `python -m selfsr_cli`. Process-wide choices are made here, never on import."""

import gc
import os
import sys
import warnings
from contextlib import suppress
from typing import NoReturn

from selfsr_cli.errors import INTERRUPTED


def run() -> NoReturn:
    gc.disable()  # imports are quicker without it; commands turn it back on when they start on images
    warnings.filterwarnings("ignore", module="PIL|zipfile")  # their remarks on odd files would make cron send mail
    # Child processes must import nothing from a folder of images, nor remark on what a stopped run left to them.
    os.environ.update(PYTHONSAFEPATH="1", PYTHONWARNINGS="ignore")
    status = 0
    try:
        from selfsr_cli.batch.system import hold_library_threads
        from selfsr_cli.cli.main import main

        hold_library_threads()
        main(prog_name="selfsr")
    except KeyboardInterrupt:  # during the imports
        status = INTERRUPTED
    except SystemExit as stop:
        status = int(stop.code or 0)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):  # already reported, or a reader that has left
            stream.flush()
    # Skip the interpreter's teardown: Numba's is slow, and after Ctrl-C it would wait for threads in an encoder.
    os._exit(status)


if __name__ == "__main__":
    run()
