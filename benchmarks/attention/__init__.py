"""Events and ids against scripted renders: `python -m benchmarks.attention`."""
