"""What training learns for each map, beside the weights."""
