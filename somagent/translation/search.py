"""What the searches of the two decoders share."""

from typing import NamedTuple


class Limits(NamedTuple):
    """How much a decoder searches. `Settings` describes each limit."""

    beam: int
    pops: int
    distortion: int
