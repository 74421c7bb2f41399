"""What training learns beside the weights: which functions to offer, and the rewards' scale."""
