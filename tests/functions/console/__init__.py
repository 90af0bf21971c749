"""This directory is a package so that its modules can share the package-scoped browser fixtures."""
