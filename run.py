"""Train and evaluate agents. `python run.py --help` lists the commands."""

from sc2a2c.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
