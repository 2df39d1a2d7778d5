"""Finds copies: FAISS proposes pairs, their stored outlines screen them, and the files themselves decide."""
