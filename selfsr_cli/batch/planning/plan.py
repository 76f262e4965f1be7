"""From the inputs and -o to a plan: one file, a stream, or a walk."""

import os

from selfsr_cli.batch.identity import has_image_suffix
from selfsr_cli.batch.job import STREAM, Plan, Task
from selfsr_cli.batch.planning.inputs import Selection
from selfsr_cli.batch.planning.names import Naming
from selfsr_cli.batch.planning.walk import Walk
from selfsr_cli.batch.state.atomic import clear_strays
from selfsr_cli.errors import SettingsError
from selfsr_cli.images.formats import BOOK, FORMATS, format_of_suffix


def plan(selection: Selection, naming: Naming, tidy: bool = True) -> Plan:
    """Check the usage now, and find the inputs lazily. With `tidy`, clear what killed runs left on the way."""
    sources, output = [*selection.named, *selection.listed], naming.output
    is_one_file = len(sources) == 1 and not os.path.isdir(sources[0])
    if selection.prune and all(source == STREAM or os.path.isfile(source) for source in sources):
        raise SettingsError("--prune needs a folder as an input, to tell which sources are gone.")
    if STREAM in sources or output == STREAM:
        if not is_one_file:
            raise SettingsError("stdin and stdout carry one image. Give one input, or a folder for -o.")
        if output in (None, STREAM):
            return iter([Task.between(sources[0], STREAM)])
    if output is not None and is_one_file and has_image_suffix(output) and not os.path.isdir(output):
        _check_suffix(output, naming)
        if tidy:
            clear_strays(os.path.dirname(output))
        return iter([Task.between(sources[0], output)])
    if STREAM in sources:
        raise SettingsError(f"stdin has no name to keep in {output}. Give -o a file name such as out.png, or -.")
    if output is not None and os.path.lexists(output) and not os.path.isdir(output):
        raise SettingsError(f"-o {output} is a file, but these inputs need a folder. Choose another name.")
    return Walk(selection, naming, tidy).steps()


def _check_suffix(output: str, naming: Naming) -> None:
    stated = format_of_suffix(os.path.splitext(output)[1])
    if stated is None:
        raise SettingsError(f"-o {output}: selfsr does not write that format. Use {', '.join(FORMATS)}.")
    if naming.format not in (None, stated) and stated != BOOK:
        raise SettingsError(f"-o {output} is {stated.name}, but -f asks for another format. Drop one of them.")
