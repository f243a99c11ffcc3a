"""Run the wipe in small slices, and SIGKILL it at the nth time that it comes to a step.

python killed_wipe.py PROGRAM DATABASE STEP N

A step is `page`, which is halfway through writing one, or the start of a statement.
"""

import io
import itertools
import os
import runpy
import signal
import sys

if __name__ == "__main__":
    program, path, step, fatal = sys.argv[1:]
    wiper_class, times = runpy.run_path(program)["Wiper"], itertools.count(1)
    wiper_class.run.__globals__.update(SLICE_BYTES=2**17, PAUSE_S=0)

    def reach(name):
        if name.startswith(step) and next(times) == int(fatal):
            os.kill(os.getpid(), signal.SIGKILL)

    class File(io.FileIO):
        def write(self, page):
            half = super().write(page[: len(page) // 2])
            reach("page")
            return half + super().write(page[half:])

    wiper = wiper_class(path, File(path, "r+"), 10)
    for connection in wiper._writer, wiper._checkpointer:
        connection.set_trace_callback(reach)
    wiper.run()
