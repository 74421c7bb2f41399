"""What the player sees: the camera and fog, feature layers, and lists of units."""
