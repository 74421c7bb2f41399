"""A trained agent outside our own loops: in Gymnasium, and as a pysc2 agent."""
