"""The `units` network with `pointer = "bumps"`: a click is drawn from a mixture over all pixels."""
