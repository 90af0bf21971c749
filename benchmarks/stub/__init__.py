"""A fast stub of AWS and of webhook receivers. It runs in a separate process, so its CPU time is not measured."""
