"""The local stack of `pombo dev`: runs the production handlers on an embedded AWS emulator."""
