"""Mining, construction and training."""
