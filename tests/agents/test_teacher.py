import numpy as np
import pytest
import torch

from sc2a2c.agents.algorithms.base import Schedule
from sc2a2c.agents.experience.teacher import Teacher
from sc2a2c.agents.policy.categorical import Categorical
from sc2a2c.agents.policy.policy import Policy
from sc2a2c.envs.arena.arena import Arena
from sc2a2c.envs.interface import Action
from sc2a2c.envs.spec import ARGUMENT, point_to_index
from sc2a2c.envs.tables import make_spec
from sc2a2c.networks.base import Network, Output
from sc2a2c.networks.heads import ABSENT

SCREEN = 1 + ARGUMENT.screen


class Pointing(Network):
    """Likes each function twice as much as the one before, and clicks on one pixel."""

    def __init__(self, spec, x, y):
        super().__init__(spec)
        self.pixel = point_to_index(x, y, spec.resolution)

    def forward(self, observation, starts, state):
        def argument_logits(argument, rows, functions):
            logits = torch.zeros(len(rows), self.spec.argument_sizes[argument])
            logits[:, self.pixel if argument == ARGUMENT.screen else 0] = 99
            return logits

        likings = 2.0 ** torch.arange(len(self.spec.function_ids))
        logits = likings.log().expand(*starts.shape, -1)
        return Output(logits, torch.zeros(starts.shape), argument_logits), state


def advice_on(function, teachers_size, students_size):
    """The teacher clicks on (5, 2)."""
    own = make_spec(
        resolution=teachers_size, functions=["select_army", "Attack_screen", "Move_screen"]
    )
    names = ["Attack_screen", "Move_screen", "Patrol_screen", "select_rect"]
    env = Arena("MoveToBeacon", make_spec(resolution=students_size, functions=names), 1)
    policy = Policy(Pointing(own, 5, 2), torch.device("cpu"))
    teacher = Teacher(policy, env)
    chosen = np.array([env.spec.function_names.index(function)])
    env.reset(0)
    select = np.array([env.spec.function_names.index("select_rect")])
    seen = env.step(Action(select, np.array([[0, 0, students_size**2 - 1] + [0] * 10]))).observation
    advice = teacher.advise(seen, np.ones(1, bool), chosen)
    return dict(zip(env.spec.function_names, advice[0][0, 0, 0].tolist(), strict=True)), advice


def test_a_teacher_chooses_among_the_functions_that_both_have():
    by_function, _ = advice_on("no_op", 8, 8)
    shares = {"no_op": 1 / 13, "Attack_screen": 4 / 13, "Move_screen": 8 / 13}
    assert by_function == pytest.approx(shares | {"Patrol_screen": 0, "select_rect": 0})


@pytest.mark.parametrize(
    ("sizes", "pixels"),
    [
        ((8, 8), {(5, 2): 1}),
        ((16, 8), {(2, 1): 1}),
        ((8, 16), dict.fromkeys([(10, 4), (11, 4), (10, 5), (11, 5)], 0.25)),
        ((8, 12), {(7, 3): 2 / 9, (8, 3): 4 / 9, (7, 4): 1 / 9, (8, 4): 2 / 9}),
    ],
)
def test_a_click_is_shared_among_the_students_pixels_by_area(sizes, pixels):
    expected = torch.zeros(sizes[1], sizes[1])
    for (x, y), share in pixels.items():
        expected[y, x] = share
    torch.testing.assert_close(
        advice_on("Move_screen", *sizes)[1][SCREEN].view_as(expected), expected
    )


def test_a_teacher_says_nothing_of_a_function_that_it_lacks():
    assert not advice_on("Patrol_screen", 8, 8)[1][SCREEN].any()


def test_an_onlooker_sees_what_it_would_as_the_player_and_changes_nothing():
    functions, layers = ["select_army", "Move_minimap"], {"minimap_layers": ["visibility_map"]}
    own = make_spec(resolution=24, functions=functions, **layers)
    theirs = make_spec(resolution=8, screen_layers=["selected"], unit_list=False)
    watched, unwatched, played = (
        Arena("FindAndDefeatZerglings", s, 2) for s in (theirs, theirs, own)
    )
    onlooker = watched.watch(own)
    for env in (watched, unwatched, played):
        env.reset(3)
    for function, x, y in [("select_army", 0, 0)] + [("Move_minimap", 5, 2)] * 9:
        seen = []
        for env in (watched, unwatched, played):
            scale = env.spec.resolution // 8  # to the pixel at the same place
            arguments = np.zeros((2, 13), int)
            arguments[:, ARGUMENT.minimap] = point_to_index(
                x * scale + scale // 2, y * scale + scale // 2, 8 * scale
            )
            index = env.spec.function_names.index(function)
            seen.append(env.step(Action(np.full(2, index), arguments)).observation)
        np.testing.assert_equal(onlooker(seen[0]), seen[2])
        np.testing.assert_equal(seen[0], seen[1])


def test_the_divergence_counts_each_allowed_value_once():
    target = torch.tensor([[0.5, 0.25, 0.25]])
    plain = Categorical(torch.tensor([[0.25, 0.25, 0.5]]).log(), 3)
    assert plain.divergence_from(target).item() == pytest.approx(0.25 * np.log(2))
    # Two candidates lie on value 0, and the one on value 2 is masked.
    candidates = Categorical(torch.tensor([[0, 0, 0, ABSENT]]), 3, torch.tensor([[0, 0, 1, 2]]))
    assert candidates.divergence_from(target).item() == pytest.approx(0.75 * np.log(0.75))


@pytest.mark.parametrize("network", ["units", "unet", "fullyconv", "atari"])
def test_any_network_comes_nearer_to_its_teacher(learning, network):
    learner, rollout = learning(network=network, teacher="pretrained", minibatches=2)
    batch, divergences = learner.objective.prepare(rollout), []
    for update in range(8):
        reports = learner.update(batch, Schedule(update, imitation=1.0)).reports
        divergences.append(sum(report.logged["loss/teacher"].mean() for report in reports))
    assert 0 < divergences[-1] < 0.9 * divergences[0]


def test_the_loss_goes_from_the_teachers_to_the_algorithms(learning):
    learner, rollout = learning(network="unet", teacher="pretrained")
    objective, policy = learner.objective, learner.policy
    alone = objective(policy, objective.prepare(rollout._replace(advice={})), Schedule())
    mixed = objective(policy, objective.prepare(rollout), Schedule(imitation=0.75))
    expected = 0.25 * alone.total + 0.75 * mixed.logged["loss/teacher"].mean()
    torch.testing.assert_close(mixed.total, expected)
