import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sc2a2c.envs.sim.sandbox import Sandbox
from sc2a2c.envs.sim.units import kinds
from sc2a2c.envs.spec import ENEMY, NEUTRAL, OWN, UNIT, point_to_index
from sc2a2c.envs.tables import MINIMAP_LAYERS, SCREEN_LAYERS, make_spec


def scene(size, map_name="CollectMineralsAndGas", empty=True):
    spec = make_spec(
        resolution=size,
        functions=["move_camera"],
        screen_layers=list(SCREEN_LAYERS),
        minimap_layers=list(MINIMAP_LAYERS),
    )
    game = Sandbox(map_name, spec)
    if empty:
        game.remove(game.slots())
    return game


def screen(game, name):
    return game.observe().screen[0, list(SCREEN_LAYERS).index(name)].copy()


def minimap(game, name):
    return game.observe().minimap[0, list(MINIMAP_LAYERS).index(name)].copy()


def extent(mask):
    rows, columns = np.nonzero(mask)
    return rows.min(), rows.max(), columns.min(), columns.max()


@pytest.mark.parametrize(
    ("size", "counts"),
    [
        (32, [1, 1, 9, 9, 12, 21, 21, 37]),
        (64, [4, 9, 32, 37, 52, 80, 80, 177]),
        (84, [9, 12, 52, 69, 97, 137, 137, 293]),
    ],
)
def test_stamps_have_the_real_games_pixel_counts(size, counts):
    names = ["MARINE", "ROACH", "MINERAL_FIELD", "SUPPLY_DEPOT", "GEYSER", "BARRACKS", "BEACON"]
    names.append("COMMAND_CENTER")
    game = scene(size)
    for name, count in zip(names, counts, strict=True):
        slot = game.add(getattr(kinds, name), NEUTRAL, 30.5, 27.5)
        assert (screen(game, "unit_type") > 0).sum() == count, name
        game.remove([slot])


@given(st.integers(8, 90), st.floats(20, 45.9), st.floats(19, 36.9), st.sampled_from([0, 4, 11]))
def test_stamps_match_a_slow_reference(size, x, y, kind):
    game = scene(size)
    unit = game.units[game.add(kind, OWN, x, y)]
    u = (float(unit["x"]) - float(game.world["camera_x"]) + 12) * size / 24
    v = (float(game.world["camera_y"]) + 12 - float(unit["y"])) * size / 24
    d = max(1, math.floor(2 * float(kinds.KINDS[kind].radius) * size / 24 + 0.5))
    centre_x, centre_y = (math.floor(w - d / 2 + 0.5) + d / 2 for w in (u, v))
    expected = [
        [
            math.hypot(column + 0.5 - centre_x, row + 0.5 - centre_y) <= d / 2
            for column in range(size)
        ]
        for row in range(size)
    ]
    assert np.array_equal(screen(game, "player_relative"), expected)


def test_layer_values_and_overlap():
    game = scene(48)
    game.run(1)
    game.select([marine := game.add(kinds.MARINE, OWN, 30.2, 27.2)])
    game.add(kinds.MINERAL_FIELD, NEUTRAL, 30, 27.5)
    game.units["health"][marine] = 30
    at = (19, 18)
    expected = {"player_id": 1, "unit_type": 48, "selected": 1, "unit_hit_points": 30}
    expected |= {"unit_hit_points_ratio": 170, "unit_density": 2, "pathable": 0, "buildable": 1}
    expected |= {"unit_density_aa": 32, "visibility_map": 2, "creep": 0}
    assert {name: screen(game, name)[at] for name in expected} == expected
    game.add(kinds.BEACON, NEUTRAL, 30, 27)
    assert (screen(game, "unit_type")[at], screen(game, "player_id")[at]) == (317, 16)


def test_revealed_maps_show_the_real_games_boxes():
    game = scene(64, "MoveToBeacon", empty=False)
    assert extent(screen(game, "visibility_map") == 2) == (3, 44, 3, 60)
    assert extent(minimap(game, "visibility_map") == 2) == (28, 43, 22, 43)
    assert extent(minimap(game, "camera")) == (27, 50, 21, 44)
    assert extent(minimap(game, "pathable")) == (20, 54, 11, 53)
    assert extent(minimap(scene(64), "camera")) == (27, 50, 20, 43)


def test_fog_hides_enemies_and_remembers_ground():
    game = scene(64, "FindAndDefeatZerglings")
    marine = game.add(kinds.MARINE, OWN, 32.5, 28.5)
    game.add(kinds.ZERGLING, ENEMY, 41.5, 28.5)
    game.add(kinds.ZERGLING, ENEMY, 22.5, 28.5)
    rows, columns = np.indices((64, 64))
    disc = np.hypot(rows - 35, columns - 32) <= 9.5
    assert np.array_equal(minimap(game, "visibility_map") == 2, disc)
    assert game.observe().units[0, :3, UNIT.alliance].tolist() == [OWN, ENEMY, 0]
    assert (minimap(game, "player_relative") == ENEMY).sum() == 1

    game.units["y"][marine] = 14
    assert minimap(game, "visibility_map")[35, 41] == 1
    assert ENEMY not in screen(game, "player_relative")


def test_the_camera_moves_within_its_limits_and_only_where_it_is_free(call):
    game = scene(64, "FindAndDefeatZerglings", empty=False)
    for pixel, centre in [((40, 24), (40.5, 39.5)), ((0, 63), (17, 16)), ((63, 0), (47, 40))]:
        call(game.env, "move_camera", minimap=point_to_index(*pixel, 64))
        assert (game.world["camera_x"], game.world["camera_y"]) == centre
    locked = scene(64, "MoveToBeacon", empty=False)
    call(locked.env, "move_camera")
    assert (locked.world["camera_x"], locked.world["camera_y"]) == (33, 25)


def test_the_unit_list_keeps_an_enemys_orders_and_cooldown_secret():
    game = scene(32)
    game.select([game.add(kinds.MARINE, OWN, 30, 28)])
    game.command("Attack_screen", target=game.add(kinds.ROACH, ENEMY, 34, 28))
    game.run(10)
    marine, roach = game.observe().units[0, :2]
    assert game.units["cooldown"][1] > 0
    assert (marine[UNIT.order_function], marine[UNIT.order_x]) == (12, roach[UNIT.x])
    assert marine[UNIT.cooldown] > 0
    assert roach[[UNIT.cooldown, UNIT.order_count, UNIT.order_function]].tolist() == [0, 0, 0]
