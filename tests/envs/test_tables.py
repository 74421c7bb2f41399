import dataclasses
import subprocess
import sys

import pytest

from sc2a2c.envs.names import UnknownNameError
from sc2a2c.envs.spec import ARGUMENT, EnvSpec, SpecError, index_to_point, point_to_index
from sc2a2c.envs.tables import check_spec, make_spec


def test_the_full_spec_has_pysc2s_tables():
    from pysc2.lib import actions

    spec = make_spec(resolution=16)
    assert spec.function_ids == tuple(range(573))
    assert spec.argument_names == tuple(argument.name for argument in actions.TYPES)
    assert spec.argument_sizes == (256, 256, 256, 2, 5, 10, 4, 2, 4, 500, 4, 10, 500)
    assert spec.function_names[331] == "Move_screen"
    used = [k for k, is_used in enumerate(spec.uses[3]) if is_used]
    assert used == [ARGUMENT.screen, ARGUMENT.screen2, ARGUMENT.select_add]
    assert {317, 1680, 48} <= set(spec.unit_types)


def test_a_narrow_spec_starts_with_no_op_and_ignores_case():
    assert make_spec(functions=["MOVE_SCREEN", "select_army"]).function_ids == (0, 7, 331)
    with pytest.raises(UnknownNameError, match="Did you mean 'Move_screen'"):
        make_spec(functions=["Mov_screen"])


def test_a_spec_survives_plain_data():
    spec = make_spec(screen_layers=["unit_type"], minimap_layers=["camera"])
    assert EnvSpec.from_dict(spec.to_dict()) == spec
    check_spec(spec)
    with pytest.raises(SpecError, match="argument_sizes"):
        check_spec(dataclasses.replace(spec, argument_sizes=(1,) * 13))


def test_points_are_x_then_y():
    assert point_to_index(3, 1, 10) == 13
    assert index_to_point(13, 10) == (3, 1)


def test_the_mend_lets_pysc2_load_without_torch():
    program = """
import sys
from sc2a2c.envs.sc2.compat import fix_pysc2
fix_pysc2(); fix_pysc2()
from pysc2.lib import features
from s2clientprotocol import sc2api_pb2 as api
data = api.Request(step=api.RequestStep(count=8)).SerializeToString()
print(api.Request.FromString(data).step.count, len(features.SCREEN_FEATURES))
print("torch" in sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stdout.split() == ["8", "27", "False"], result.stderr
