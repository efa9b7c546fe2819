"""The SPADE runtime: each agent in a process of its own, talking through an XMPP server."""
