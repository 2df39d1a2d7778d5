"""From folders to files, and from a file to upright sRGB pixels and metadata."""
