"""Others' mean scores on the mini-games. All are from the real game."""

_AGENTS = ("random", "best SC2LE agent", "relational agent", "grandmaster")
# Vinyals et al. 2017, but for the relational agent: Zambaldi et al. 2018.
_SCORES = {
    "MoveToBeacon": (1, 26, 27, 28),
    "CollectMineralShards": (17, 104, 196, 177),
    "FindAndDefeatZerglings": (4, 49, 62, 61),
    "DefeatRoaches": (1, 101, 303, 215),
    "DefeatZerglingsAndBanelings": (23, 96, 736, 727),
    "CollectMineralsAndGas": (12, 3978, 5055, 7566),
    "BuildMarines": (0, 6, 123, 133),
}


def published_scores(map_name: str) -> dict[str, int]:
    """By agent, rounded; empty for a map that has none."""
    return dict(zip(_AGENTS, _SCORES.get(map_name, ()), strict=False))
