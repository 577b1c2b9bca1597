"""Turns what a workload's client printed into metrics, or says why it cannot."""

from collections.abc import Mapping

from pydantic import BaseModel

from tollgate.errors import WorkloadError, tail
from tollgate.model.definitions import LatencyReader, Reader, Workload
from tollgate.testbed import readers
from tollgate.testbed.node import Output
from tollgate_analysis.records import Metric

STDOUT, STDERR, READING = "client.out", "client.err", "reading.json"  # in a trial's raw folder

STALL_SHARE = 0.05


class Reading(BaseModel):
    """What it takes to read a trial's values again from the client's output."""

    metrics: dict[str, Reader]
    latencies: LatencyReader | None = None
    run: dict[str, float] = {}  # the client's count of requests, and its seconds


def raw_files(workload: Workload, output: Output, count: int) -> dict[str, str]:
    reading = Reading(
        metrics=dict(workload.metrics),
        latencies=workload.latencies,
        run={"count": count, "seconds": output.seconds},
    )
    text = reading.model_dump_json(by_alias=True, exclude_defaults=True, indent=2)
    return {STDOUT: output.stdout, STDERR: output.stderr, READING: text}


def joined(stdout: str, stderr: str) -> str:
    """Concatenates the streams. Interleaved, a warning could land in the middle of a JSON document."""
    return f"{stderr}\n{stdout}"


def _tool(command: list[str]) -> str:
    """What to call the client in a message. A wrapper's or an interpreter's name would not help."""
    program = next((word for word in command if word != "env" and "=" not in word), "env").rpartition("/")[2]
    return "the client" if program in ("env", "sh", "python3") else program


def read(workload: Workload, output: Output, count: int) -> list[Metric]:
    tool = _tool(workload.client)
    text = joined(output.stdout, output.stderr)
    if workload.failure and (failure := readers.find(workload.failure, text)):
        raise WorkloadError(f"{tool} reported: {failure}.")
    if output.fault:
        raise WorkloadError(f"{tool} {output.fault}.{tail(output.stderr or output.stdout, 5)}")

    metrics = []
    for name, reader in workload.metrics.items():
        try:
            value = readers.number(reader, text, {"count": count, "seconds": output.seconds})
        except readers.Unreadable as error:
            if not reader.optional:
                raise WorkloadError(f"{tool}'s {name} cannot be read: {error}.") from None
            metrics.append(
                Metric(role="client", metric=name, value=None, unit=reader.unit, missing_reason=str(error))
            )
            continue
        # Tools print 0 for a value that they failed to measure.
        # A share, whose unit is 1, may well be zero.
        if value <= 0 and (
            name in ("bytes", "requests") or (name == workload.headline and reader.unit != "1")
        ):
            raise WorkloadError(f"{tool} reported {value:g} for {name}.")
        if value <= 0 and name.startswith("latency"):
            reason = f"{tool} printed {value:g}"
            metrics.append(
                Metric(role="client", metric=name, value=None, unit=reader.unit, missing_reason=reason)
            )
        else:
            metrics.append(Metric(role="client", metric=name, value=value, unit=reader.unit))
    if workload.serial:
        _require_no_stall(tool, {metric.metric: metric.value or 0 for metric in metrics})
    return metrics


def _require_no_stall(tool: str, values: Mapping[str, float]) -> None:
    """With one request at a time, the latencies add up to the whole run, unless a response never came."""
    seconds = values["requests"] / values["rate"]
    waited = seconds - values["requests"] * values["latency_mean"]
    # The last request is always cut short, and the tool itself takes a moment between requests.
    if waited > 2 * values["latency_p99"] + STALL_SHARE * seconds:
        raise WorkloadError(
            f"{tool} waited for one response during the last {waited:.2f} of its {seconds:.2f} s. "
            "A datagram was lost, and it sends none again, so its rate says nothing about speed."
        )


def notes(workload: Workload, output: Output) -> list[str]:
    return [str(found) for reader in workload.notes if (found := readers.find(reader, output.text))]


def unknown(workload: Workload, reason: str) -> list[Metric]:
    return [
        Metric(role="client", metric=name, value=None, unit=reader.unit, missing_reason=reason)
        for name, reader in workload.metrics.items()
    ]
