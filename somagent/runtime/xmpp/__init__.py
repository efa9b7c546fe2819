"""The SPADE runtime: each agent in a process of its own, talking through an XMPP server."""

import importlib.util

from somagent.errors import ConfigError

if not importlib.util.find_spec("spade"):
    raise ConfigError(
        "This needs SPADE, which is not installed. In SOMAgent's checkout, run: pip install "
        '--ignore-requires-python ".[spade]". On Linux or Windows on ARM, where SPADE has no '
        "build, use --runtime mesa, which gives the same links."
    )
