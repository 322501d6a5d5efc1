"""The `slrkit` command. Each module's `command` parses arguments, calls the library and prints."""

import atexit
import errno
import gc
import io
import logging
import pkgutil
import sys
from functools import partial
from importlib import import_module
from typing import Any

import click

from slrkit.cli import shared
from slrkit.errors import InputError, SlrkitError

_RESUMES = " The same command carries on from here."
_PATH_FAULTS = (
    FileNotFoundError,
    FileExistsError,
    NotADirectoryError,
    IsADirectoryError,
    PermissionError,
)


class _Commands(click.Group):
    """Turns the expected errors into one message and an exit status."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (SlrkitError, OSError, MemoryError) as error:
            if isinstance(error, BrokenPipeError):
                raise
            expected = _explained(error)
            click.echo(f"Error: {expected}", err=True)
            ctx.exit(expected.exit_status)
        except KeyboardInterrupt:
            click.echo("\nInterrupted." + _RESUMES * (ctx.invoked_subcommand == "run"), err=True)
            ctx.exit(1)


def _explained(error: SlrkitError | OSError | MemoryError) -> SlrkitError:
    if isinstance(error, SlrkitError):
        return error
    if isinstance(error, MemoryError):
        return SlrkitError("out of memory. Lower --workers or batch_size; finished work is kept.")
    cause = ": ".join(map(str, filter(None, [error.filename, error.strerror or error])))
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return SlrkitError(
            f"{cause}. The disk is full: free some space (`slrkit cache` shows the cache) and run "
            "the same command again. Finished work is kept."
        )
    wrong_path = isinstance(error, _PATH_FAULTS) or error.errno in (errno.EROFS, errno.ENAMETOOLONG)
    return (InputError if wrong_path else SlrkitError)(f"{cause}.")


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from slrkit.progress import console

        style = "yellow" if record.levelno >= logging.WARNING else None
        console.print(self.format(record), style=style, soft_wrap=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="slrkit-signs", prog_name="slrkit")
@click.pass_context
def main(context: click.Context) -> None:
    """Isolated sign language recognition: labelled clips in, an evaluated recogniser out.

    Try `slrkit run ours6`, which needs no data.
    """
    # Python's last collection would spend a quarter of a second on torch's objects. Triton prints
    # a warning for each of its own that is not collected.
    atexit.register(lambda: None if "triton" in sys.modules else gc.freeze())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    handler = _Messages()
    for name in ("slrkit", "slrkit_plugins"):
        logger = logging.getLogger(name)
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
        context.call_on_close(partial(logger.removeHandler, handler))


for _module in pkgutil.iter_modules(__path__, f"{__name__}."):
    if _command := getattr(import_module(_module.name), "command", None):
        main.add_command(shared.plugin(_command))
