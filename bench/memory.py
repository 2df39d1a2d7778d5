"""A process's private memory. It imports nothing heavy, so that it does not add to what it measures."""

import os
import resource


def private_bytes(process: int | str = "self") -> int:
    """Anonymous resident memory on Linux; elsewhere, this process's peak resident size."""
    if not os.path.exists(path := f"/proc/{process}/status"):
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    with open(path) as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("RssAnon"))
