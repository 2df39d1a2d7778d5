"""The index folder as a whole: opening it, and its token."""
