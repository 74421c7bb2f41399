"""Games of two players on the simulator."""
