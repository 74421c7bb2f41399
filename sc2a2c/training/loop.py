"""The training loop. Every worker runs it, on its own share of the environments."""

from functools import partial

from sc2a2c.training.monitor import Monitor
from sc2a2c.training.state import TrainingState


def run_loop(state: TrainingState, monitor: Monitor) -> None:
    workers = state.workers
    while not monitor.is_done:
        task, schedule = state.next_task(), state.schedule()
        learner = task.learner

        # Collect a rollout: T steps of B environments, with any teacher's advice on each.
        learner.policy.withhold(schedule.withheld)
        rollout = task.lanes.collect(taught=schedule.imitation > 0)

        # Learn which functions to drop from later episodes, and bring the rewards to one scale.
        for env in task.dropout_envs:
            env.learn(workers)
        if task.normaliser:
            rollout = task.normaliser.normalise(rollout, workers)

        # Compute the returns and the advantages.
        batch = learner.objective.prepare(rollout, workers)

        # Compute the loss, and step the optimiser.
        update = learner.update(batch, schedule)

        # Rate the policy against its past selves, and now and then add it to them.
        if state.self_play:
            state.self_play.learn(partial(state.present_self, task), workers)

        monitor.report(task, rollout, update)
