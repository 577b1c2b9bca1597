"""Which defences and workloads a platform can run on this host."""

from collections.abc import Sequence

from tollgate import features
from tollgate.definitions import Definitions


def obstacle(known: Definitions, platform: str, defences: Sequence[str], workload: str | None) -> str | None:
    needs = {platform: known.platforms[platform].needs}
    needs |= {name: known.defences[name].needs for name in defences}
    if workload:
        needs[workload] = known.workloads[workload].needs
    for name, wanted in needs.items():
        for feature in wanted:
            if lack := features.lack(feature, known.platforms[platform]):
                return f"{name} {lack}"
    return None


def platforms_for(known: Definitions, defences: Sequence[str], workload: str | None = None) -> list[str]:
    return [platform for platform in known.platforms if not obstacle(known, platform, defences, workload)]


def misfit(known: Definitions, platform: str, defences: Sequence[str], workload: str) -> str | None:
    """Why this combination cannot run, and where it can."""
    if not (cause := obstacle(known, platform, defences, workload)):
        return None
    working = [
        f"{other}/{'+'.join(defences) or 'none'}" for other in platforms_for(known, defences, workload)
    ]
    return f"{cause}. " + (
        f"These work: {', '.join(working)}." if working else "No platform on this host has that."
    )
