"""Keywords: the colour table, links to photos, and their import and export."""
