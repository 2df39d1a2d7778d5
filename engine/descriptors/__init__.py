"""Ways to describe a photo in numbers. Each turns pixels into stored features, and features into a search vector."""
