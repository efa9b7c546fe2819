"""`somagent agent`: host one agent of a society that meets on an outside XMPP server."""

from typing import Annotated

from typer import Argument, Option, Typer

from somagent.cli.terminal import say

app = Typer(no_args_is_help=True, help="Host an agent for runs on another machine.")


@app.command()
def serve(
    name: Annotated[
        str, Argument(metavar="AGENT", help="An agent that the society lists under `xmpp.remote`.")
    ],
    society: Annotated[
        str, Option(metavar="FILE.yaml", help="The society file, which must name an XMPP server.")
    ],
) -> None:
    """Log in to the society's XMPP server, and work for its runs until stopped."""
    from somagent.runtime.config import load_society
    from somagent.runtime.xmpp import host

    host.serve(name, load_society(society), lambda address: say(f"Serving as {address}."))
