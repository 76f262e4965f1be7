"""Delete outputs whose sources are gone. Each must prove to be ours, from this input folder, and untouched."""

import os
from collections.abc import Container, Iterator
from contextlib import suppress
from itertools import product

from selfsr_cli.batch.identity import Place, has_image_suffix, source_names
from selfsr_cli.batch.job import Orphan, Outcome, failure
from selfsr_cli.batch.paths import Listing, is_gone, is_within
from selfsr_cli.batch.planning.inputs import Selection, is_hidden
from selfsr_cli.batch.state.atomic import BusyError, claim
from selfsr_cli.batch.state.record import is_untouched, record_at


def find_orphans(
    output: str, listing: Listing, wanted: Container[str], sources: dict[str, Place], selection: Selection
) -> Iterator[tuple[str, Orphan]]:
    """In the folder `output`, apart from the `wanted` names, and below it where a source folder is gone as a whole.

    `sources` are the folders that were read, as the user spells them. Each orphan comes with its one of those.
    """
    for name in sorted(name for name in listing.names if name not in wanted and not is_hidden(name)):
        path = os.path.join(output, name)
        if os.path.islink(path):
            continue
        if has_image_suffix(name) and (record := record_at(path)):
            for source_name, (folder, place) in product(source_names(name), sources.items()):
                if record.was_made_from(place, source_name):
                    source = os.path.join(folder, source_name)
                    if is_gone(source) and not selection.excludes(source):
                        yield folder, Orphan(source, path, record.text)
                    break
        elif selection.recursive and os.path.isdir(path):
            below = Listing(os.path.join(listing.folder, name))
            for folder, place in sources.items():
                if is_gone(source := os.path.join(folder, name)) and not selection.excludes(source):
                    gone = {source: Place.of(os.path.join(place.absolute, name), below.folder)}
                    yield from ((folder, orphan) for _, orphan in find_orphans(path, below, (), gone, selection))


def prune(orphan: Orphan, dry_run: bool) -> Outcome | None:
    """None if it is no longer an orphan."""
    source, output = orphan.source, orphan.output
    try:
        if dry_run:
            return _verdict(orphan)
        with claim(output):
            if not (verdict := _verdict(orphan)) or verdict.status != "planned":
                return verdict
            os.unlink(output)
    except BusyError:
        return None
    except OSError as error:
        cause = f"cannot prune {output}: {error.strerror or error}.\nCheck its folder's permissions."
        return failure(source, output, "cannot write", cause)
    folder, top = os.path.dirname(output), os.path.join(orphan.top, "")
    with suppress(OSError):
        while is_within(folder, top) and os.path.join(folder, "") != top:
            os.rmdir(folder)
            folder = os.path.dirname(folder)
    return verdict._replace(status="pruned", reason="source gone")


def _verdict(orphan: Orphan) -> Outcome | None:
    record = record_at(orphan.output)
    if not record or record.text != orphan.record or not is_gone(orphan.source):
        return None
    with open(orphan.output, "rb") as file:
        if is_untouched(file, record):
            return Outcome(orphan.source, orphan.output, "planned", "prune")
    return Outcome(orphan.source, orphan.output, "skipped", "edited output")
