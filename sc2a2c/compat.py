"""Import this before pysc2, and pysc2 4.0.0 works on current Python and protobuf."""

from sc2a2c.envs.sc2.compat import fix_pysc2

fix_pysc2()
