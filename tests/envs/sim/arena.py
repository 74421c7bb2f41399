"""Small scenarios, written in a line or two."""

import tomli_w

from sc2a2c.envs.scenario import parse_scenario
from sc2a2c.envs.sim.sandbox import Sandbox
from sc2a2c.envs.tables import make_spec

SPEC = make_spec(resolution=48)


def own(unit_type, x, y, **keys):
    return {"side": "own", "type": unit_type, "at": [x, y], **keys}


def enemy(unit_type, x, y, **keys):
    return {"side": "enemy", "type": unit_type, "at": [x, y], **keys}


def dummy(unit_type, x, y, **keys):
    return enemy(unit_type, x, y, passive=True, **keys)


def scenario_of(*units, **keys):
    size = {} if "terrain" in keys else {"size": [24, 24]}
    return parse_scenario(tomli_w.dumps({**size, **keys, "units": list(units)}), "arena")


class Arena(Sandbox):
    """Its points are the scenario's, and `arena[n]` is the first unit of entry n."""

    def __init__(self, *units, seed=0, **keys):
        super().__init__(scenario_of(*units, **keys), SPEC, seed)
        self._first = {self.units["origin"][slot]: slot for slot in reversed(self.slots())}

    def __getitem__(self, entry):
        return self.units[self._first[entry]]

    def of_entry(self, entry):
        return [slot for slot in self.slots() if self.units["origin"][slot] == entry]

    def tell(self, entry, function, x=0, y=0, target=None):
        slot = -1 if target is None else self._first[target]
        return self.order(self.of_entry(entry), function, x + 2, y + 2, target=slot)

    def place(self, entry):
        return float(self[entry]["x"] - 2), float(self[entry]["y"] - 2)

    def harm(self, entry):
        unit = self[entry]
        return float(unit["max_health"] + unit["max_shield"] - unit["health"] - unit["shield"])

    def run_until(self, happened, most=2000):
        """Returns the loops that it took."""
        for loops in range(most):
            if happened():
                return loops
            self.run(1)
        raise AssertionError("it never happened")

    def first_hit(self, entry):
        self.run_until(lambda: self.harm(entry) > 0)
        return round(self.harm(entry))  # a zerg may have healed a little
