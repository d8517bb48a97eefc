"""usage: parallel.py PROCESSES [PYTEST ARGUMENTS]

Runs the suite in several processes with nothing but pytest, then the tests marked `alone`.
"""

import collections
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

NO_TESTS = 5


def run_shard(shard):
    command = [sys.executable, "-m", "pytest", f"--shard={shard}", *sys.argv[2:]]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def main():
    started = time.monotonic()
    count = int(sys.argv[1])
    with ThreadPoolExecutor(count) as pool:
        results = list(pool.map(run_shard, [f"{index}/{count}" for index in range(count)]))
    results.append(run_shard("alone"))

    totals = collections.Counter(passed=0, failed=0)
    for result in results:
        *report, summary = result.stdout.splitlines() or [""]
        if result.returncode != NO_TESTS:
            print(*report, summary, sep="\n")
        for number, outcome in re.findall(r"(\d+) (passed|failed|skipped|error)", summary):
            totals[outcome] += int(number)
    outcomes = ", ".join(f"{number} {outcome}" for outcome, number in totals.items())
    print(f"{outcomes} in {time.monotonic() - started:.2f}s")
    return any(result.returncode not in (0, NO_TESTS) for result in results) or not totals.total()


if __name__ == "__main__":
    sys.exit(main())
