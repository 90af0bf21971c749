"""A package, so that its shared servers stop after its last test and do not poll during the rest of the run."""
