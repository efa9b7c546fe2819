"""Where one worker's CPU time goes: outside the workers' tasks, in them under the GIL, or free.

It runs `somagent` with the given arguments, and writes the three times to standard error as JSON.
They are CPU times, so other programs on the machine hardly change them.
"""

import ctypes
import json
import signal
import sys
import time
from contextlib import suppress

import numba
import numpy as np

from somagent.cli.main import main as somagent
from somagent.runtime.workers import Workers

OUTSIDE, UNDER_GIL, FREE, _DEPTH = range(4)
_INTERVAL = 0.002  # seconds of CPU time between samples
_STATE = np.zeros(4, np.int64)  # The samples of each kind, and the depth of tasks now running.


def _sampler():
    """A signal handler in machine code, since one in Python would first take the GIL."""
    holds_gil = numba.types.ExternalFunction("PyGILState_Check", numba.int32())
    as_pointer = numba.extending.intrinsic(
        lambda typing, address: (
            numba.types.CPointer(numba.int64)(address),
            lambda context, builder, signature, values: builder.inttoptr(
                values[0], context.get_value_type(signature.return_type)
            ),
        )
    )
    address = _STATE.ctypes.data

    @numba.cfunc("void(int32)")
    def sample(_):
        state = as_pointer(address)
        if not state[_DEPTH]:
            state[OUTSIDE] += 1
        else:
            state[UNDER_GIL if holds_gil() else FREE] += 1

    return sample


def _as_task(work):
    def task(*arguments):
        _STATE[_DEPTH] += 1
        try:
            return work(*arguments)
        finally:
            _STATE[_DEPTH] -= 1

    return task


def main() -> None:
    warming, arguments = json.loads(sys.argv[1])
    quietly, meanwhile = Workers.quietly, Workers.meanwhile
    Workers.quietly = lambda self, work, items: quietly(self, _as_task(work), items)
    Workers.meanwhile = lambda self, work: meanwhile(self, _as_task(work))
    sampler = _sampler()
    with suppress(SystemExit):
        somagent(warming)  # The start of a process is timed apart, without this module's imports.
    _STATE[:] = 0
    ctypes.CDLL(None).signal(signal.SIGPROF, ctypes.c_void_p(sampler.address))
    began = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, _INTERVAL, _INTERVAL)
    try:
        somagent(arguments)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        shares = _STATE[:_DEPTH] / _STATE[:_DEPTH].sum()
        print(json.dumps((shares * (time.process_time() - began)).tolist()), file=sys.stderr)


if __name__ == "__main__":
    main()
