"""What pysc2 reads from an observation, after feature-layer and raw actions."""

import pytest

from sc2a2c.envs.sc2.protocol import actions, api, error, raw

SCV, CENTRE, FIELD, DEPOT, BARRACKS, MARINE, BEACON, ROACH = 45, 18, 341, 19, 21, 48, 317, 110
MOVE, ATTACK, GATHER, BUILD_DEPOT, TRAIN_SCV = 16, 23, 3666, 319, 524


def one(units, unit_type):
    return next(unit for unit in units if unit.unit_type == unit_type)


def test_the_units_the_panels_and_the_control_groups(client):
    client.join()
    seen = client.look()
    base = one(seen.feature_units, CENTRE)
    assert seen.feature_screen.unit_type[base.y, base.x] == CENTRE
    assert len({unit.tag for unit in seen.raw_units}) == len(seen.raw_units) == 33

    client.call("select_point", "select", (base.x, base.y))
    results = [client.call("Train_SCV_quick", "now") for _ in range(2)]
    assert results == [error.Success, error.NotEnoughMinerals]
    seen = client.look(136)
    assert (seen.single_select[0].health, seen.build_queue[0].unit_type) == (1500, SCV)
    assert seen.production_queue.tolist() == [[TRAIN_SCV, pytest.approx(50, abs=1)]]
    assert (seen.last_actions.tolist(), seen.action_result.tolist()) == ([2, 490], results[1:])
    assert client.look(144).alerts.tolist() == [api.TrainWorkerComplete]

    client.call("select_idle_worker", "select_all")
    client.call("select_control_group", "set", 3)
    seen = client.look()
    assert (len(seen.multi_select), seen.control_groups[3].tolist()) == (13, [SCV, 13])
    assert seen.alerts.size == seen.action_result.size == 0


def test_a_refused_build_leaves_last_actions_and_shows_in_action_result(client):
    client.join("BuildMarines")
    base = one(client.look(400).feature_units, CENTRE)
    client.call("select_rect", "select", (0, 0), (63, 63))
    client.look()
    client.call("Build_SupplyDepot_screen", "now", (base.x, base.y))
    seen = client.look()
    assert (seen.last_actions.size, seen.action_result.tolist()) == (
        0,
        [error.CantBuildLocationInvalid],
    )
    assert DEPOT not in client.look(200).feature_screen.unit_type


def test_a_build_that_fails_on_arrival_shows_in_action_result(client):
    client.join("BuildMarines")
    for worker in client.units(SCV, loops=800)[:2]:
        assert client.command(BUILD_DEPOT, [worker.tag], at=(43, 34)) == error.Success
    (failure,) = client.observe(240).action_errors
    assert (failure.ability_id, failure.result) == (BUILD_DEPOT, error.CantBuildLocationInvalid)


def test_a_barracks_may_stick_out_of_the_playable_area(client):
    client.join("BuildMarines", screen=(84, 84))
    client.look(1200)
    client.call("select_rect", "select", (0, 0), (83, 83))
    client.call("Build_SupplyDepot_screen", "now", (60, 20))
    assert client.look(900).alerts.tolist() == [api.BuildingComplete]
    client.call("Build_Barracks_screen", "now", (48, 60))
    assert client.look(400).feature_screen.unit_type[60, 48] == BARRACKS


def test_harvesters_and_the_rally_point(client):
    client.join("BuildMarines")
    base = one(client.look(400).feature_units, CENTRE)
    assert (base.assigned_harvesters, base.ideal_harvesters) == (12, 16)
    (rally,) = client.units(CENTRE)[0].rally_targets
    assert [(f.pos.x, f.pos.y) for f in client.units(FIELD) if f.tag == rally.tag] == [(23, 26.5)]


def test_a_raw_order_walks_the_marine_to_the_beacon_on_a_raw_only_interface(client):
    client.join("MoveToBeacon", screen=None)
    seen = client.look()
    marine, beacon = (one(seen.raw_units, unit_type) for unit_type in (MARINE, BEACON))
    call = actions.RAW_FUNCTIONS.Move_pt("now", marine.tag, (beacon.x, beacon.y))
    client.send(client.reader.transform_action(None, call))
    assert one(client.look().raw_units, MARINE).order_length == 1
    assert (
        client.reader.reverse_raw_action(client.message.actions[0], seen).function == call.function
    )
    assert client.look(300).score_cumulative.score >= 1


@pytest.mark.parametrize("selects", [False, True])
def test_an_action_is_listed_in_both_its_forms(client, selects):
    client.join("CollectMineralsAndGas", raw_affects_selection=selects)
    worker, field = client.units(SCV)[0].tag, client.units(FIELD)[0].tag
    client.command(GATHER, [worker, worker], on=field)
    seen = client.look()
    assert (seen.last_actions.tolist(), len(seen.single_select)) == ([264], selects)

    client.call("select_idle_worker", "select_all")
    fields = [unit for unit in client.look().feature_units if unit.unit_type == FIELD]
    spot = min(fields, key=lambda unit: (unit.x, -unit.y))
    client.call("Harvest_Gather_screen", "now", (spot.x, spot.y))
    command = client.observe(8).actions[0].action_raw.unit_command
    assert (command.ability_id, len(command.unit_tags), command.target_unit_tag) == (295, 11, field)


def test_a_refused_raw_order_names_its_unit(client):
    client.join("DefeatRoaches", screen=None)
    marine, roach = client.units(MARINE)[0].tag, client.units(ROACH)[0].tag
    results = [
        client.command(MOVE, [roach], at=(30, 30)),
        client.command(MOVE, [marine]),
        client.command(ATTACK, [marine], on=12345),
        client.command(3675, [marine]),  # stim
    ]
    message = client.observe(8)
    assert (error.Success in results, len(message.actions)) == (False, 0)
    tags = [roach, marine, marine, marine]
    assert [(e.unit_tag, e.result) for e in message.action_errors] == [
        *zip(tags, results, strict=True)
    ]


def test_placeholders_and_chat(client):
    client.join("BuildMarines", show_placeholders=True)
    client.command(BUILD_DEPOT, [client.units(SCV, loops=400)[0].tag], at=(43, 34))
    client.send({"action_chat": {"message": "gl hf"}})
    (depot,) = client.units(DEPOT, loops=8)
    assert (depot.display_type, depot.pos.x, client.message.chat[0].message) == (
        raw.Placeholder,
        43,
        "gl hf",
    )
    assert [depot.display_type for depot in client.units(DEPOT, loops=240)] == [raw.Visible]


def test_the_score_details_of_an_economy(client):
    client.join()
    score = client.look(160).score_cumulative
    assert score.tolist() == [0, 10, 120, 600, 400, *[0] * 8]
    client.command(TRAIN_SCV, [client.units(CENTRE)[0].tag])
    client.command(GATHER, [unit.tag for unit in client.units(SCV)], on=client.units(FIELD)[0].tag)
    earlier, seen = client.look(640).score_cumulative, client.look(320)
    score = seen.score_cumulative
    assert score.score == score.collected_minerals == seen.player.minerals > 0
    assert score.collection_rate_minerals == 3 * (score.score - earlier.score)
    assert (score.spent_minerals, score.total_value_units) == (50, 650)
    assert (
        seen.score_by_category.used_minerals.economy,
        seen.score_by_category.food_used.economy,
    ) == (1050, 13)


def test_the_score_details_and_deaths_of_a_fight(client):
    client.join("DefeatRoaches")
    marines, roach = [unit.tag for unit in client.units(MARINE)], client.units(ROACH)[0].tag
    client.command(ATTACK, marines, on=roach)
    dead = []
    while roach not in dead:
        seen = client.look()
        dead += client.message.observation.raw_data.event.dead_units
    lost, vitals = len(set(dead) & set(marines)), seen.score_by_vital
    assert (seen.score_cumulative.killed_value_units, lost) == (100, 9 - seen.player.army_count)
    by_category = seen.score_by_category
    assert (by_category.killed_vespene.army, by_category.lost_minerals.army) == (25, 50 * lost)
    assert vitals.total_damage_dealt.life >= 145
    assert vitals.total_damage_taken.life == 9 * 45 - sum(
        unit.health for unit in client.units(MARINE)
    )


def test_the_order_of_the_units_changes_as_in_the_game(client):
    client.join("BuildMarines")
    lists = [client.observe(8).observation.raw_data.units for _ in range(20)]
    first_workers = {next(u.tag for u in units if u.unit_type == SCV) for units in lists}
    assert len(first_workers) > 6
    assert len({frozenset(unit.tag for unit in units) for units in lists}) == 1
