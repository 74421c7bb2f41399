"""Writes the files of an earlier release into a folder. They run with today's packages."""

import argparse
import io
import subprocess
import tarfile
from pathlib import Path

from whole_runs import ROOT

COMMITS = {"0.1.0": "3c8a1f4", "0.2.0": "ae0a78c"}  # here, because tags do not travel
LAST = list(COMMITS)[-1]


def export(version: str, folder: Path) -> None:
    archive = subprocess.check_output(["git", "archive", COMMITS[version]], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version", choices=COMMITS)
    parser.add_argument("folder", type=Path)
    flags = parser.parse_args()
    if flags.folder.exists():
        parser.error(f"{flags.folder} exists: name a new folder")
    export(flags.version, flags.folder)
