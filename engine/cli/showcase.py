"""`pixhound demo`, `serve` and `token`."""

import os
from pathlib import Path
from typing import Annotated

from pixhound.cli import options as o
from pixhound.cli.output import print_json, print_table, say, write

Port = Annotated[int, o.option(min=0, max=65535, metavar="N", help="0 takes any free port.")]


def serve(
    host: Annotated[str, o.option(metavar="ADDRESS", help="Any but loopback lets other machines in.")] = "127.0.0.1",
    port: Port = 8765,
    token: Annotated[str | None, o.option(envvar="PIXHOUND_TOKEN", help="Use this, not the index's own.")] = None,
    no_token: Annotated[bool, o.option("--no-token", help="Let in every user and program on this machine.")] = False,
    allow_host: Annotated[list[str] | None, o.option(metavar="NAME", help="Another name for this server.")] = None,
    read_only: Annotated[bool, o.option("--read-only", help="Refuse tags and feedback.")] = False,
    index: o.Index = None,
) -> None:
    """Serve the search page and the HTTP API.

    \b
      pixhound serve
      pixhound serve --host 0.0.0.0 --read-only
    """
    o.collection(index, readonly=read_only).serve(
        host, port, token=token, no_token=no_token, allow_hosts=allow_host or ()
    )


def token(index: o.Index = None) -> None:
    """Print the secret that `serve` asks of its clients.

    \b
      curl -H "Authorization: Bearer $(pixhound token)" http://127.0.0.1:8765/api/info
    """
    write(o.collection(index).token())


def demo(
    folder: Annotated[
        str, o.option("--out", metavar="DIR", help="Where the scenes, index and sheet go.")
    ] = "pixhound-demo",
    then_serve: Annotated[bool, o.option("--serve", help="Then open the search page on them.")] = False,
    port: Port = 8765,
    format: o.Format = o.ReportFormat.table,
    index: Annotated[str | None, o.option("--index", hidden=True, help="Ignored: the demo has its own.")] = None,
) -> None:
    """Draw sample landscapes, index them apart from your photos, and run each kind of search.

    \b
      pixhound demo
      pixhound demo --serve
    """
    from pixhound.demo.tour import run_tour

    tour = run_tour(Path(folder).expanduser().absolute(), say)
    if format == "json":
        print_json({"index": tour.photos.path, "sheet": tour.sheet, "searches": tour.searches})
    else:
        for command, hits in tour.searches.items():
            write(f"\n$ {command}")
            print_table([(f"  {hit.score:.3f}", os.path.basename(hit.key)) for hit in hits[:3]])
        write(f"\nContact sheet: {tour.sheet}")
        write(f"Try your own:  pixhound search --index {os.path.relpath(tour.photos.path)} 'snow, blue top'")
    if then_serve:
        tour.photos.serve(port=port)
