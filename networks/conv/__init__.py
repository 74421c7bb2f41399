"""The convolutional networks of the SC2LE paper, which read feature layers."""
