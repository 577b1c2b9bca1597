"""tables.py CONFIG,CONFIG... FOLDER...: plain pandas finds a valid headline figure for each configuration."""

import sys
from pathlib import Path

import pandas as pd


def main(configs: str, *folders: str) -> None:
    table = pd.concat(pd.read_csv(Path(folder, "results.csv")) for folder in folders)
    figures = table[table["valid"] & table["metric"].isin(["throughput", "rate"]) & (table["value"] > 0)]
    if missing := set(configs.split(",")) - set(figures["config"]):
        sys.exit(f"no valid figure for {', '.join(sorted(missing))}")


if __name__ == "__main__":
    main(*sys.argv[1:])
