"""The simulator behind the game's own protocol: a stand-in that pysc2 can launch."""
