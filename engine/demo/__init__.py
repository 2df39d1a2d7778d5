"""Drawn sample photos, and a tour of the searches on them."""
