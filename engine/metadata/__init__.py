"""What a file and its sidecars say about a photo. None of it needs the pixels."""
