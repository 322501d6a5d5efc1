"""`slrkit serve`."""

from pathlib import Path
from typing import Any

import click

from slrkit.cli import answers, shared

_PEM = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("serve")
@click.argument("model")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    metavar="N",
    help="0 takes any free port [8000].",
)
@click.option("--host", default="127.0.0.1", help="The address to listen on [this machine only].")
@click.option(
    "--record",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Let the page record labelled clips into this data set [store nothing].",
)
@click.option(
    "--allow-host", "hosts", multiple=True, metavar="NAME", help="Answer to this name too."
)
@click.option("--certificate", type=_PEM, help="Speak HTTPS, which a phone's camera needs.")
@click.option("--key", type=_PEM, help="The certificate's private key.")
@click.option(
    "--max-upload-mb", type=click.IntRange(1), default=100, metavar="N", help="Of a file [100]."
)
@click.option(
    "--max-streams",
    type=click.IntRange(1, 128),
    default=8,
    metavar="N",
    help="Cameras at once [8].",
)
@answers.pauses
@shared.device
def command(
    model: str,
    host: str,
    port: int,
    certificate: Path | None,
    key: Path | None,
    device: str,
    **settings: Any,
) -> None:
    """Serve a camera page and an HTTP API for a model.

    MODEL is a run folder or its model/. Ctrl-C stops the server.
    """
    if key and not certificate:
        raise click.UsageError("--key needs --certificate.")
    from slrkit.model import load
    from slrkit.serve.server import Server
    from slrkit.serve.settings import ServerSettings

    loaded, allowed = load(model, device=device), ServerSettings(**settings)
    server = Server(loaded, allowed, host=host, port=port, certificate=certificate, key=key)
    click.echo(f"Open {server.url}")
    kept = f"Recorded clips go to {allowed.record}." if allowed.record else "Nothing is stored."
    click.echo(f"{kept} Ctrl-C stops the server.", err=True)
    answers.print_caveat(loaded.caveat, err=True)
    server.run()
