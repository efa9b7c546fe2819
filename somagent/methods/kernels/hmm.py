"""Forward-backward for one direction of an alignment HMM.

Each of `steps` tokens chooses one of `states` tokens on the other side, or stays unlinked and keeps
the last position. A move is a mixture of a banded jump table and a uniform jump to anywhere, so a
pair costs O(steps × states). Matrices are flat, a row a step, with rows `stride(states)` apart.
"""

import numpy as np

from somagent.corpus.columns import Floats, Ints
from somagent.corpus.compiled import kernel
from somagent.methods.kernels.simd import WIDTH, load, multiply_add, spread, store, total

REACH = 7  # of the jump table, each way
BAND = 2 * REACH + 1
FAR = BAND  # the place of the uniform jump's weight, after the band's


@kernel
def stride(states: int) -> int:
    return (states + WIDTH - 1) // WIDTH * WIDTH


@kernel
def scratch_size(src_starts: Ints, tgt_starts: Ints) -> int:
    """Floats enough for a matrix or the `work` of any pair of a shard."""
    size = 0
    for pair in range(len(src_starts) - 1):
        rows = src_starts[pair + 1] - src_starts[pair]
        columns = tgt_starts[pair + 1] - tgt_starts[pair]
        size = max(size, (rows + 3 * WIDTH) * (columns + 3 * WIDTH))
    return size


@kernel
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
    """
    width, null = stride(states), np.float32(unlinked)
    row = width + 2 * WIDTH  # of `work`, whose rows have zero margins for the band to reach into
    work[: (steps + 3) * row] = 0
    far = jumps[FAR] / np.float32(states)
    scales = np.empty(steps, np.float32)

    # Row n of `work` is the distribution of the last position before step n, unscaled.
    work[WIDTH - 1] = 1
    scale = np.float32(1)
    for step in range(steps):
        before, mass = step * row + WIDTH, spread(0.0)
        scales[step] = scale
        for at in range(0, width, WIDTH):
            even, odd = spread(far / scale), spread(0.0)
            for jump in range(0, BAND - 1, 2):
                origin = before + at + REACH - jump
                even = multiply_add(spread(jumps[jump]), load(work, origin), even)
                odd = multiply_add(spread(jumps[jump + 1]), load(work, origin - 1), odd)
            even = multiply_add(spread(jumps[BAND - 1]), load(work, before + at - REACH), even)
            linked = (even + odd) * load(emission, step * width + at) * spread(scale)
            store(out, step * width + at, linked)
            here = multiply_add(load(work, before + at), spread(null * scale), linked)
            store(work, before + row + at, here)
            mass = mass + here
        unstarted = work[before - 1] * null * scale
        work[before + row - 1] = unstarted
        scale = np.float32(1) / (total(mass) + unstarted)

    # The sentence ends with a jump to just past the last state.
    future, weighted = (steps + 1) * row + WIDTH, (steps + 2) * row + WIDTH
    ending = far / scale
    for state in range(-1, states):
        near = jumps[REACH + states - state] if states - state <= REACH else np.float32(0)
        work[future + state] = far + near
        ending += near * work[steps * row + WIDTH + state]
    scale = np.float32(1) / ending
    for at in range(0, width, WIDTH):
        store(work, future + at, load(work, future + at) * spread(scale))

    for step in range(steps - 1, -1, -1):
        mass = spread(0.0)
        for at in range(0, width, WIDTH):
            ahead = load(work, future + at)
            store(out, step * width + at, load(out, step * width + at) * ahead)
            ahead = ahead * load(emission, step * width + at) * spread(scales[step])
            store(work, weighted + at, ahead)
            mass = mass + ahead
        anywhere = far * total(mass)
        if len(jump_counts):
            before = step * row + WIDTH
            jump_counts[FAR] += anywhere / scales[step]
            for jump in range(BAND):
                flow = spread(0.0)
                for at in range(0, width, WIDTH):
                    origin = load(work, before + at + REACH - jump)
                    flow = multiply_add(origin, load(work, weighted + at), flow)
                jump_counts[jump] += jumps[jump] * total(flow)
        stay = spread(null * scales[step])
        for at in range(0, width, WIDTH):
            even, odd = spread(anywhere), load(work, future + at) * stay
            for jump in range(0, BAND - 1, 2):
                goal = weighted + at - REACH + jump
                even = multiply_add(spread(jumps[jump]), load(work, goal), even)
                odd = multiply_add(spread(jumps[jump + 1]), load(work, goal + 1), odd)
            even = multiply_add(spread(jumps[BAND - 1]), load(work, weighted + at + REACH), even)
            store(work, future + at, even + odd)
