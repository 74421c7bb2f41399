"""The `units` network with `pointer = "spots"`: each click is one of a short list of candidates."""
