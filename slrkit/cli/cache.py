"""`slrkit cache`."""

import click

from slrkit.cli import shared


@click.group("cache", invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Show or prune the cache of features and trained streams."""
    if context.invoked_subcommand:
        return
    from slrkit.cache import Cache
    from slrkit.progress import file_size

    cache = Cache()
    usage = cache.usage()
    rows = [(name, f"{u.files:,}", file_size(u.size_bytes)) for name, u in usage.items()]
    click.echo(f"{cache.root} (SLRKIT_CACHE moves it)\n")
    shared.print_table(("Holds", "Files", "Size"), rows, text_columns=1)


@command.command()
@click.option(
    "--unused-days",
    type=click.FloatRange(0),
    default=30,
    show_default=True,
    metavar="DAYS",
    help="Remove what no run has used for this long.",
)
@click.option("--all", "everything", is_flag=True, help="Remove every entry.")
def prune(unused_days: float, everything: bool) -> None:
    """Remove entries, which runs make again when needed. Run folders are not touched."""
    from slrkit.cache import Cache
    from slrkit.progress import file_size

    removed = Cache().prune(unused_days=0 if everything else unused_days)
    click.echo(f"Removed {removed.files:,} files, {file_size(removed.size_bytes)}.")
