"""Sample landscapes, for the demo, the benchmarks and the tests."""
