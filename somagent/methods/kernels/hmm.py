"""Forward-backward for one direction of an alignment HMM.

Each of `steps` tokens chooses one of `states` tokens on the other side, or stays unlinked and keeps
the last position. A move is a mixture of a banded jump table and a uniform jump to anywhere, so a
pair costs O(steps × states). Matrices are flat, a row a step, with rows `stride(states)` apart.
"""

from typing import Any

import numpy as np

from somagent.corpus.columns import Floats, Ints
from somagent.corpus.compiled import in_place_kernel, inner_step
from somagent.methods.kernels.simd import WIDTH, load, multiply_add, spread, store, total

REACH = 7  # The jump table covers jumps of up to this many positions, each way.
BAND = 2 * REACH + 1  # The weight of a jump by d positions is `jumps[REACH + d]`.
FAR = BAND  # The weight of the uniform jump is `jumps[FAR]`, after the band.


@inner_step
def stride(states: int) -> int:
    """The length of a matrix row: `states`, rounded up to whole SIMD vectors."""
    return (states + WIDTH - 1) // WIDTH * WIDTH


@in_place_kernel
def scratch_size(src_starts: Ints, tgt_starts: Ints) -> int:
    """The number of floats that holds a matrix, or the `work` array, of any pair of a shard."""
    size = 0
    padding = 3 * WIDTH  # One vector rounds a row up, and two are its margins.
    for pair in range(len(src_starts) - 1):
        rows = src_starts[pair + 1] - src_starts[pair]
        columns = tgt_starts[pair + 1] - tgt_starts[pair]
        size = max(size, (rows + padding) * (columns + padding))
    return size


@in_place_kernel
def posteriors(
    emission: Floats,
    unlinked: float,
    steps: int,
    states: int,
    jumps: Floats,
    out: Floats,
    work: Floats,
    jump_counts: Floats,
) -> None:
    """Write P(step chooses state) to `out`, and add expected jumps to a non-empty `jump_counts`.

    `emission` is zero in each row's padding; `unlinked` is the emission of staying unlinked.
    `work` is scratch space. Its row n, up to `steps`, is alpha: the forward probability of the last
    position before step n. The next row is beta, the backward probability, and the last one is
    beta times the emission.
    """
    null = np.float32(unlinked)
    for at in range(0, _row_start(steps + 3, states) - WIDTH, WIDTH):
        store(work, at, spread(0.0))
    last_scale = _forward(emission, null, steps, states, jumps, out, work)
    _end_sentence(steps, states, jumps, work, last_scale)
    _backward(emission, null, steps, states, jumps, out, work, jump_counts)


@inner_step
def _row_start(row: int, states: int) -> int:
    """Where state 0 is in a row of `work`. Rows have zero margins for the band to reach into."""
    return row * (stride(states) + 2 * WIDTH) + WIDTH


@inner_step
def _band(jumps: Floats, work: Floats, at: int, direction: int) -> Any:
    """Sum each jump's weight times the vector that lies that jump from `at`.

    With `direction` 1 these are the states that jumps lead to, and with -1 those they come from.
    Every third jump goes to the same sum, so that the processor can work on three sums at once.
    """
    first = second = third = spread(0.0)
    for jump in range(0, BAND, 3):
        place = at + direction * (jump - REACH)
        first = multiply_add(spread(jumps[jump]), load(work, place), first)
        second = multiply_add(spread(jumps[jump + 1]), load(work, place + direction), second)
        third = multiply_add(spread(jumps[jump + 2]), load(work, place + 2 * direction), third)
    return first + second + third


@inner_step
def _forward(
    emission: Floats,
    null: np.float32,
    steps: int,
    states: int,
    jumps: Floats,
    out: Floats,
    work: Floats,
) -> np.float32:
    """Fill the alpha rows of `work`, and write the forward probability of each link to `out`.

    A row's scale makes it sum to one, which keeps the rows from underflowing. It is kept at the far
    end of the row's left margin, where the band does not reach. The last row's is returned.
    """
    width, far = stride(states), jumps[FAR] / np.float32(states)
    scale = row_sum = np.float32(1)
    work[WIDTH - 1] = 1  # The sentence starts at position -1.
    for step in range(steps):
        alpha, next_alpha = _row_start(step, states), _row_start(step + 1, states)
        work[alpha - WIDTH], mass = scale, spread(0.0)
        for at in range(0, width, WIDTH):
            arriving = _band(jumps, work, alpha + at, -1) + spread(far * row_sum)
            linked = arriving * load(emission, step * width + at) * spread(scale)
            store(out, step * width + at, linked)
            linked_or_staying = multiply_add(load(work, alpha + at), spread(null * scale), linked)
            store(work, next_alpha + at, linked_or_staying)
            mass = mass + linked_or_staying
        still_at_start = work[alpha - 1] * null * scale
        work[next_alpha - 1] = still_at_start
        row_sum = total(mass) + still_at_start
        scale = np.float32(1) / row_sum
    return scale


@inner_step
def _end_sentence(steps: int, states: int, jumps: Floats, work: Floats, scale: np.float32) -> None:
    """Start the beta row of `work`: a sentence ends with a jump to just past the last state."""
    last_alpha, beta = _row_start(steps, states), _row_start(steps + 1, states)
    far = jumps[FAR] / np.float32(states)
    likelihood = far / scale
    for state in range(-1, states):
        distance = states - state
        near = jumps[REACH + distance] if distance <= REACH else np.float32(0)
        work[beta + state] = far + near
        likelihood += near * work[last_alpha + state]
    normaliser = spread(np.float32(1) / likelihood)
    for at in range(0, stride(states), WIDTH):
        store(work, beta + at, load(work, beta + at) * normaliser)


@inner_step
def _backward(
    emission: Floats,
    null: np.float32,
    steps: int,
    states: int,
    jumps: Floats,
    out: Floats,
    work: Floats,
    jump_counts: Floats,
) -> None:
    """Move beta back a step at a time, and multiply `out` by it, which gives the posteriors."""
    width, far = stride(states), jumps[FAR] / np.float32(states)
    beta, emitted = _row_start(steps + 1, states), _row_start(steps + 2, states)
    for step in range(steps - 1, -1, -1):
        alpha = _row_start(step, states)
        scale, mass = work[alpha - WIDTH], spread(0.0)
        for at in range(0, width, WIDTH):
            ahead = load(work, beta + at)
            store(out, step * width + at, load(out, step * width + at) * ahead)
            ahead = ahead * load(emission, step * width + at) * spread(scale)
            store(work, emitted + at, ahead)
            mass = mass + ahead
        anywhere = far * total(mass)
        if len(jump_counts):
            jump_counts[FAR] += anywhere / scale
            _count_jumps(jumps, work, alpha, emitted, width, jump_counts)
        stay = spread(null * scale)
        for at in range(0, width, WIDTH):
            far_or_staying = multiply_add(load(work, beta + at), stay, spread(anywhere))
            store(work, beta + at, _band(jumps, work, emitted + at, 1) + far_or_staying)


@inner_step
def _count_jumps(
    jumps: Floats, work: Floats, alpha: int, emitted: int, width: int, jump_counts: Floats
) -> None:
    """Add the probability that one step makes each jump of the band, from any state."""
    for jump in range(BAND):
        flow = spread(0.0)
        for at in range(0, width, WIDTH):
            origin = load(work, alpha + at + REACH - jump)
            flow = multiply_add(origin, load(work, emitted + at), flow)
        jump_counts[jump] += jumps[jump] * total(flow)
