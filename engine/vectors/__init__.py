"""Nearest-neighbour indexes, on FAISS."""
