"""This directory is a package so that its shared servers stop after its last test and no longer poll."""
