"""Which defences and workloads a platform can run on this host."""

from collections.abc import Collection, Mapping, Sequence

from tollgate.errors import UsageError, unknown
from tollgate.host import features, kvm
from tollgate.model.definitions import Definitions, Platform, Value

NETEM_SETTINGS = ("link.delay", "link.loss", "link.rate")


def check(known: Definitions, platform: str) -> None:
    """Refuses a platform that names an unknown baseline, or one that leads back to it."""
    passed: list[str] = []
    name: str | None = platform
    while name is not None:
        passed.append(name)
        entry = known.platforms[name]
        where = f"{entry.origin}: platforms.{name}"
        if (name := entry.baseline) in passed:
            raise UsageError(f"{where}.baseline: the baselines refer to each other in a circle.")
        if name is not None and name not in known.platforms:
            raise UsageError(f"{where}.baseline: {unknown('platform', name, known.platforms)}")


def without_met_needs(known: Definitions, given: Collection[str]) -> Definitions:
    """The definitions without the needs that these NAME.PARAM settings meet."""
    defences = dict(known.defences)
    for owner, _, name in (key.partition(".") for key in given):
        if (entry := defences.get(owner)) and (met := entry.params[name].meets):
            defences[owner] = entry.model_copy(
                update={"needs": [need for need in entry.needs if need != met]}
            )
    return known.model_copy(update={"defences": defences})


def _missing(need: str, platform: Platform) -> str | None:
    """Why the need is not met, worded to follow the entry's name. None if it is met."""
    if need not in features.FEATURES:
        raise unknown("need", need, features.FEATURES)
    feature, driver = features.FEATURES[need], platform.traits
    if driver.remote and feature.remote:
        # This host's kernel says nothing about a remote one. If that lacks the feature, the defence fails to
        # start.
        return None
    in_guest = driver.qemu and feature.in_guest and (driver.guest_per_role or not feature.own_guest)
    return None if in_guest or features.on_host(need) else feature.lack


def _lack(known: Definitions, platform: str, name: str, needs: Sequence[str]) -> str | None:
    lacks = [lack for need in needs if (lack := _missing(need, known.platforms[platform]))]
    if lacks and "kvm" in needs and kvm.known() is None:
        lacks.insert(0, "needs KVM, which has not been tried here")
    return f"{name} {', and '.join(lacks)}" if lacks else None


def _defence(known: Definitions, platform: str, name: str) -> str | None:
    defence = known.defences[name]
    if known.platforms[platform].own_kernel:
        if "server" in defence.roles:
            return f"{name} changes the server's kernel, which on {platform} is the sandbox's own"
        if defence.link.model_dump(exclude_none=True):
            return f"{name} changes the links, which {platform} sets once, as it starts"
    return _lack(known, platform, name, defence.needs)


def _workload(known: Definitions, platform: str, defences: Sequence[str], name: str) -> str | None:
    workload = known.workloads[name]
    if workload.fresh and defences:
        return f"{name} starts a server role without any defence, so it cannot measure {defences[0]}"
    if workload.fresh and not known.platforms[platform].traits.spare_server:
        return f"{name} starts one more server role, which {platform} cannot do"
    return _lack(known, platform, name, workload.needs)


def obstacle(known: Definitions, platform: str, defences: Sequence[str], workload: str | None) -> str | None:
    obstacles = [
        _lack(known, platform, platform, known.platforms[platform].needs),
        *(_defence(known, platform, name) for name in defences),
        _workload(known, platform, defences, workload) if workload else None,
    ]
    return next(filter(None, obstacles), None)


def platforms_for(known: Definitions, defences: Sequence[str], workload: str | None = None) -> list[str]:
    return [platform for platform in known.platforms if not obstacle(known, platform, defences, workload)]


def netem_misfit(known: Definitions, platform: str, settings: Mapping[str, list[Value]]) -> str | None:
    """Why this platform cannot delay, lose or limit packets as the settings ask, and which can."""
    asked = next((key for key in NETEM_SETTINGS if any(settings.get(key, []))), None)
    if not asked or not (cause := _lack(known, platform, asked, ["netem"])):
        return None
    working = [
        other
        for other in platforms_for(known, ())
        if not known.platforms[other].own_kernel and not _lack(known, other, asked, ["netem"])
    ]
    return f"{cause}. These platforms have it: {', '.join(working)}."


def misfit(known: Definitions, platform: str, defences: Sequence[str], workload: str) -> str | None:
    """Why this combination cannot run, and where it can."""
    if not (cause := obstacle(known, platform, defences, workload)):
        return None
    chain = () if known.workloads[workload].fresh else defences
    working = [f"{other}/{'+'.join(chain) or 'none'}" for other in platforms_for(known, chain, workload)]
    return f"{cause}. " + (
        f"These work: {', '.join(working)}." if working else "No platform on this host has that."
    )
