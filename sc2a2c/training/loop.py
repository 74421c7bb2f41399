"""The training loop. Every worker runs it, on its own share of the environments."""

from sc2a2c.training.monitor import Monitor
from sc2a2c.training.state import TrainingState


def run_loop(state: TrainingState, monitor: Monitor) -> None:
    learner, workers = state.learner, state.workers
    while not monitor.is_done:
        schedule = state.schedule()

        # Collect a rollout: T steps of B environments, with any teacher's advice on each.
        learner.policy.withhold(schedule.withheld)
        rollout = state.lanes.collect(taught=schedule.imitation > 0)

        # Learn which functions to drop from later episodes, and bring the rewards to one scale.
        for env in state.dropout_envs:
            env.learn(workers)
        if state.normaliser:
            rollout = state.normaliser.normalise(rollout, workers)

        # Compute the returns and the advantages.
        batch = learner.objective.prepare(rollout, workers)

        # Compute the loss, and step the optimiser.
        update = learner.update(batch, schedule)

        # Rate the policy against its past selves, and now and then add it to them.
        if state.self_play:
            state.self_play.learn(state.present_self, workers)

        monitor.report(rollout, update)
