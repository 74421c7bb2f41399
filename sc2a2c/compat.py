"""Import this before pysc2, and pysc2 4.0.0 works on current Python and protobuf."""

from envs.sc2.compat import mend_pysc2

mend_pysc2()
