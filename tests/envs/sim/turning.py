"""Random scenario files, and their turns and reflections."""

import numpy as np

from sc2a2c.envs.sim.movement.orientation import FLIPS_X, FLIPS_Y, TRANSPOSES, to_world

FIGHTERS = (
    "Marine", "Marauder", "Zealot", "Stalker", "Zergling", "Baneling", "Roach", "Hydralisk",
    "Hellion", "SiegeTank", "Sentry", "Colossus", "Mutalisk", "Medivac",
)  # fmt: skip
UPGRADES = {side: ["Stimpack", "Blink"] for side in ("own", "enemy")}


def turned(file, orientation):
    """The same map, written another way round."""
    cells = np.array([list(row) for row in reversed(file["terrain"])])
    before = np.array(cells.shape[::-1])
    cells = cells.T if orientation & TRANSPOSES else cells
    cells = cells[:: -1 if orientation & FLIPS_Y else 1, :: -1 if orientation & FLIPS_X else 1]

    def moved(place):
        corners = np.reshape(place, (-1, 2)) - before / 2
        corners = np.transpose(to_world(orientation, *corners.T)) + np.array(cells.shape[::-1]) / 2
        return np.sort(corners, 0).round(6).ravel().tolist()

    units = [
        {key: moved(value) if isinstance(value, list) else value for key, value in entry.items()}
        for entry in file["units"]
    ]
    return file | {"terrain": ["".join(row) for row in cells[::-1]], "units": units}


def random_half(chance, width, height):
    """Ground `[y, x]`, and one army in its left part."""
    cells = np.full((height, width), ".")
    for mark in chance.choices("##^", k=chance.choice([0, 0, 1, 3])):
        x, y = chance.randrange(width // 2), chance.randrange(height)
        cells[y : y + chance.randint(1, 4), x : x + chance.randint(1, 4)] = mark
    x, y = width / 2 - chance.choice([2.5, 3, 4, 6]), height / 2 + chance.choice([0, 0, 1, -2.5])
    units = [
        {"side": "own", "type": name, "count": chance.randint(1, 4), "at": [x - 1.5 * row, y]}
        for row, name in enumerate(chance.sample(FIGHTERS, chance.randint(1, 2)))
    ]
    if chance.random() < 0.3:
        bunker = {"side": "own", "type": "Bunker", "at": [int(x) - 0.5, int(y) + 3.5], "life": 60}
        units += [bunker, {"side": "own", "type": "Marine", "count": 2, "at": [x - 2, y + 1]}]
    return cells, units


def even_file(chance, flips):
    """Two armies, each of which has the other's map after those flips, which include x."""
    width, height = 2 * chance.randint(9, 12), chance.randint(14, 22)
    cells, ours = random_half(chance, width, height)
    image = cells[:: -1 if flips & FLIPS_Y else 1, ::-1]
    rows = ["".join(row) for row in np.where(cells == ".", image, cells)[::-1]]
    file = {"terrain": rows, "units": ours, "seconds": 25, "upgrades": UPGRADES}
    theirs = [entry | {"side": "enemy"} for entry in turned(file, flips)["units"]]
    score = {"damage": 1, "win": 100}
    return file | {"units": ours + theirs, "score": score, "fog": chance.random() < 0.2}


def with_orders(file, chance):
    """Each army waits, hunts, or charges at the other."""
    units, places = [], {entry["side"]: entry["at"] for entry in reversed(file["units"])}
    for side, foe in ("own", "enemy"), ("enemy", "own"):
        order = chance.choice(
            [{}] * (side == "own") + [{"attack": "nearest"}, {"attack": places[foe]}]
        )
        units += [
            entry | ({} if entry["type"] == "Bunker" else order)
            for entry in file["units"]
            if entry["side"] == side
        ]
    return file | {"units": units}
