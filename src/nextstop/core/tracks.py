"""Fixes and stays as arrays."""

import numpy as np

# One GPS reading. `accuracy_m` is NaN where the device gave none.
FIX = np.dtype([("time_ms", "i8"), ("lat", "f8"), ("lon", "f8"), ("accuracy_m", "f4")], align=True)

STAY = np.dtype(
    [
        ("start_ms", "i8"),  # its first fix
        ("end_ms", "i8"),  # its last fix, or the departure inferred when a sleeping phone wakes
        ("lat", "f8"),
        ("lon", "f8"),
        ("fixes", "i8"),
        ("seen_s", "i8"),  # the time covered by fixes; the rest is inferred across silences
        ("ongoing", "?"),  # the track ends here
    ],
    align=True,
)
