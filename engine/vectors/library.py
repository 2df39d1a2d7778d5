"""FAISS, imported on first use and set up for each calling thread."""

from typing import Any

# FAISS has a kernel ten times faster for many short queries, but by default keeps it for far larger batches than
# one photo's hundred windows.
_BATCH_FROM = 512


def faiss_on(threads: int = 1) -> Any:
    """One query on several OpenMP threads is slower on a busy machine, so the default is one."""
    import faiss

    faiss.omp_set_num_threads(threads)
    faiss.cvar.distance_compute_blas_threshold = _BATCH_FROM
    return faiss
