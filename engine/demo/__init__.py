"""Sample landscapes, and a tour of each kind of search on them."""
