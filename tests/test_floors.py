"""What can be told of setup.py's lowest versions without installing them, as test-lowest does."""

import re
import runpy
from importlib import metadata
from pathlib import Path
from unittest import mock

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def floors():
    with mock.patch("setuptools.setup") as setup:
        runpy.run_path(str(ROOT / "setup.py"))
    given = setup.call_args.kwargs
    extras = (lines for name, lines in given["extras_require"].items() if name != "dev")
    lines = [*given["install_requires"], *(line for lines in extras for line in lines)]
    return {
        canonicalize_name(one.name): min(Version(bound.version) for bound in one.specifier)
        for one in map(Requirement, lines)
        if not one.marker or one.marker.evaluate()
    }


def test_protobufs_floor_can_load_the_messages_that_others_were_built_with(floors):
    """Generated code refuses an older runtime, whatever its package asks for."""
    file = metadata.distribution("tensorboard").locate_file("tensorboard/compat/proto/event_pb2.py")
    built_with = re.search(r"Protobuf Python Version: (\S+)", file.read_text("utf-8"))[1]
    assert floors["protobuf"] >= Version(built_with)


def test_no_floor_is_below_what_a_package_at_its_own_floor_needs(floors):
    needs = [
        (name, need)
        for name, floor in floors.items()
        if Version(metadata.version(name)) == floor
        for need in map(Requirement, metadata.requires(name) or ())
        if canonicalize_name(need.name) in floors
        and (not need.marker or need.marker.evaluate({"extra": ""}))
    ]
    assert needs
    assert not [
        its for its in needs if floors[canonicalize_name(its[1].name)] not in its[1].specifier
    ]
