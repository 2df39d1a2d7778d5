"""The index folder: LMDB, the one source of truth, and the derived files beside it."""
