"""The look that pictures and pages share."""

from sc2a2c.envs.spec import ENEMY, NEUTRAL, OWN

COLOURS = {
    "night": "#0d1117",
    "ground": "#1b2430",
    "grid": "#232f3e",
    "edge": "#3b4d63",
    "text": "#e6edf3",
    "faint": "#93a1b1",
    "selected": "#7ee787",
    "order": "#5f9f78",
    "shot": "#ffe08a",
    "click": "#ffffff",
    "heat": "#ff9a3c",
    "healthy": "#56d364",
    "hurt": "#f0883e",
    "mineral": "#6fe3ff",
}
SIDE_COLOURS = {OWN: "#4c9aff", NEUTRAL: "#9aa7b5", ENEMY: "#ff6b6b"}
FOG_SHADES = (0.7, 0.3, 0.0)  # never seen, seen before, in sight

# By the game's unit type: the shape, and a colour if not the side's.
LOOKS = {
    9: ("disc", "#b7e04a"),  # baneling
    18: ("building", None),  # command centre
    19: ("building", "#3f7fd1"),  # supply depot
    20: ("building", "#3aa891"),  # refinery
    21: ("building", "#7f8cff"),  # barracks
    45: ("disc", "#e3b341"),  # SCV
    110: ("disc", "#e0587e"),  # roach
    317: ("ring", "#7ee787"),  # beacon
    341: ("field", COLOURS["mineral"]),
    342: ("building", "#2f6f4f"),  # geyser
    1680: ("gem", COLOURS["mineral"]),  # mineral shard
}
FIGHTERS = (9, 48, 105, 110)  # their health is shown even when it is full
_SMALLEST_BUILDING = 1.1


def look_of(unit_type: int, side: int, radius: float) -> tuple[str, str]:
    shape, colour = LOOKS.get(
        unit_type, ("building" if radius > _SMALLEST_BUILDING else "disc", None)
    )
    return shape, colour or SIDE_COLOURS.get(side, SIDE_COLOURS[OWN])
