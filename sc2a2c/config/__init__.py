"""Settings: how they are declared and checked, and each map's presets."""
