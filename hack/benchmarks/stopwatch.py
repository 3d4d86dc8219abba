"""Runs a program, and adds its seconds, CPU seconds and peak RSS in KiB as a last line to stderr.

A child's peak RSS starts at its parent's, which is why this is a process apart, and imports little.
"""

import os
import sys
import time

started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
seconds = time.perf_counter() - started
print(f"\n{seconds} {usage.ru_utime + usage.ru_stime} {usage.ru_maxrss}", file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
