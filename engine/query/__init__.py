"""Query text and filters as frozen values. Nothing here knows an index."""
