"""Prints a run's ratios and each role's CPU time: python examples/analysis_frames.py RESULTS..."""

import sys

from tollgate_analysis import Results

results = Results(*sys.argv[1:])

costs = results.costs().dropna(subset="ratio")
columns = [
    "set",
    "workload",
    "config",
    "ratio",
    "ratio_low",
    "ratio_high",
    "verdict",
    "proof",
    "params",
    "emulated",
]
print(costs[columns].round(3).to_string(index=False))

cpu = results.measurements().query("metric == 'cpu_total'")
print(cpu.pivot_table(index=["set", "workload", "config", "params"], columns="role", values="value").round(2))
