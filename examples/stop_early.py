"""A callback that reads each update's metrics, and stops the run once it plays well.

python examples/stop_early.py [STEPS]
"""

import sys

import sc2a2c


def until_good(metrics):
    if (score := metrics.get("eval/simulator_score")) is None:
        return True
    print(f"{metrics['steps']:,} steps: {score:.1f}, with entropy {metrics['entropy']:.2f}")
    return score < 25  # False stops the run


if __name__ == "__main__":
    steps = sys.argv[1] if len(sys.argv) > 1 else 500_000
    run = sc2a2c.train("MoveToBeacon", callback=until_good, eval_steps=20_000, steps=steps)
    print("Simulator score:", sc2a2c.evaluate(run, episodes=20).mean)
