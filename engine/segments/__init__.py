"""The records again as columns and FAISS indexes, which is what searches read. All of it can be rebuilt."""
