"""Schema comparison and type generation for `pombo catalogue`."""
