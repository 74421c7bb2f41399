"""The simulator as an environment: a source of scenarios, and the seats that play them."""
