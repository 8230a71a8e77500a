"""The benchmark's chain in Inspect AI's local sandbox: one sample, with the agent and the check run for each step.

Usage: inspect-chain.py TREE STEPS AGENT CHECK
It takes no snapshot and isolates nothing, as that sandbox does neither. It prints the milliseconds of a step, which are
too few to tell from the whole time.
"""

import sys
import time

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.solver import solver
from inspect_ai.util import sandbox

tree, steps, agent, check = sys.argv[1:]
step_ms = []


@solver
def chain():
    async def solve(state, generate):
        began = time.perf_counter()
        for step in range(1, int(steps) + 1):
            for command in (agent, check):
                result = await sandbox().exec(["sh", "-c", command], env={"TIEOFF_STEP": str(step)})
                assert result.success, result.stderr
        step_ms.append(1000 * (time.perf_counter() - began) / int(steps))
        return state

    return solve


sample = Sample(input="chain", files={"src": f"{tree}/src"})
[log] = eval(Task(dataset=[sample], solver=chain(), sandbox="local"), model="none/none", display="none")
if log.status != "success":
    sys.exit(str(log.error))
print(*step_ms)
