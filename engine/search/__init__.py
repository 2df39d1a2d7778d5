"""Scores terms, filters, fuses and refines, over one snapshot of the index."""
