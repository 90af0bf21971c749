"""Benchmarks of speed, cost, cold starts and scale. docs/performance.md has the results and the method."""
