"""The errors that users are meant to see. Each message names the place, the cause and the next step."""

INTERRUPTED = 130  # the exit status after Ctrl-C


class SelfsrError(Exception):
    """Something that the user can put right; reported without a traceback."""

    exit_status = 1


class SettingsError(SelfsrError, ValueError):
    """Bad usage or settings: nothing was attempted."""

    exit_status = 2


class ImageError(SelfsrError, ValueError):
    """One image cannot be read, upscaled or written; a batch goes on without it."""
