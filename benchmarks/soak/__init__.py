"""The soak test: runs `pombo dev` against failing receivers, and kills dispatchers at random. See CONTRIBUTING.md."""
