"""Tries suspect files in a child Python, where a decoder that dies or hangs takes nothing with it."""

import contextlib
import os
import select
import subprocess
import sys
from collections.abc import Iterable

from pixhound.errors import ImageError
from pixhound.indexing import workers
from pixhound.indexing.jobs import Failure, Job
from pixhound.sources.access import open_file


def find_killers(suspects: list[Job], jobs: Iterable[Job], working_side: int) -> list[Failure]:
    """The suspects that are fatal. Bad files come in batches, so a killer's siblings of its type are tried too."""
    failures = _try(suspects, working_side)
    families = {_family(failure.path) for failure in failures}
    return failures + _try([job for job in jobs if _family(job.path) in families and job not in suspects], working_side)


def _family(path: bytes) -> tuple[bytes, bytes]:
    return os.path.dirname(path), os.path.splitext(path)[1].lower()


def _try(jobs: list[Job], working_side: int) -> list[Failure]:
    failures: list[Failure] = []
    waiting = jobs[::-1]
    while waiting:
        command = [sys.executable, "-P", "-m", __name__, str(working_side)]
        with subprocess.Popen(
            command, 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as child:
            assert child.stdin and child.stdout
            try:
                if not child.stdout.read(1):
                    return failures  # no child could start, which says nothing of the files
                while waiting:
                    job = waiting.pop()
                    child.stdin.write(job.path.hex().encode() + b"\n")
                    if not select.select([child.stdout], [], [], workers.PATIENCE)[0]:
                        failures.append(workers.hang(job))
                        break
                    if not child.stdout.read(1):
                        failures.append(Failure(job.path, job.stamp, "it crashed the decoder", "fatal"))
                        break
            finally:
                child.kill()
    return failures


def _serve(working_side: int) -> None:
    from pixhound.images.decode import decode, working_size
    from pixhound.metadata.containers import read_file

    os.write(1, b".")
    for line in sys.stdin:
        with contextlib.suppress(ImageError, OSError, MemoryError), open_file(path := bytes.fromhex(line))[0] as file:
            read_file(file, path)
            decode(file, path, working_size(working_side))
        os.write(1, b".")


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
