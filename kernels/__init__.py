"""Per-pixel work, compiled by Numba: arrays in, arrays out. Kernels are serial and release the GIL."""
