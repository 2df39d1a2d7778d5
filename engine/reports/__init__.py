"""Answers that are not searches: describe, info, check and the export of vectors."""
