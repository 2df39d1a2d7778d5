"""The methods of `Collection`. The command line and the HTTP server are thin layers over them."""
