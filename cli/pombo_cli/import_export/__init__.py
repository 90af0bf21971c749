"""Import and export: source readers, batching and throttling."""
