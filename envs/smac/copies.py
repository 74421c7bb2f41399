"""SMAC's allies are copies of the stock types, two of which differ from them. By kind."""

import numpy as np

from sc2a2c.envs.sim.units.kinds import HYDRALISK, KINDS, MEDIVAC
from sc2a2c.envs.sim.units.traits import SECOND

ALLY_LIFE = np.array([kind.health for kind in KINDS])
ALLY_LIFE[HYDRALISK] = 80
ALLY_SPEED = np.array([kind.speed for kind in KINDS])
ALLY_SPEED[MEDIVAC] = 2.75 / SECOND
