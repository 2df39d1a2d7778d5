"""What an index holds about each photo: its descriptors and its fields."""
