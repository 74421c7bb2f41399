import os
import platform
import subprocess
import sys

import pytest

PAGES_HELD_AFTER_A_FREE = """
from sc2a2c.system.allocator import keep_freed_memory
def held(): return int(open("/proc/self/statm").read().split()[1])
keep_freed_memory()
before = held()
block = b"x" * 100_000_000
del block
print(held() - before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
@pytest.mark.parametrize(("settings", "kept"), [({}, 100), ({"MALLOC_MMAP_MAX_": "65536"}, 0)])
def test_freed_memory_is_kept_unless_the_user_has_tuned_malloc(settings, kept):
    untuned = {k: v for k, v in os.environ.items() if not k.startswith(("MALLOC_", "GLIBC_"))}
    command = [sys.executable, "-c", PAGES_HELD_AFTER_A_FREE]
    pages = int(subprocess.check_output(command, env=untuned | settings))
    assert pages * os.sysconf("SC_PAGE_SIZE") / 1e6 == pytest.approx(kept, abs=10)
