"""The SPADE runtime: each agent in a process of its own, talking through an XMPP server."""

import importlib.util
import platform

from somagent.errors import ConfigError

# setup.cfg leaves SPADE out where it cannot be installed, so that all else still can be.
if not importlib.util.find_spec("spade"):
    raise ConfigError(
        "This needs SPADE, which is not installed. SPADE installs on Python up to 3.14.0, on macOS "
        f"and on x86-64 Linux and Windows; this is Python {platform.python_version()} on "
        f"{platform.system()} {platform.machine()}. Install SOMAgent on such a system, or use "
        "--runtime mesa, which gives the same links."
    )
