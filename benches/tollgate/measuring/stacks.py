"""Folds the call stacks that `perf script` prints, and draws them as a flame graph."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, tostring

Stack = tuple[str, ...]  # the outermost frame first

RECEIVING = "net_rx_action"
WIDTH, ROW, LETTER = 1200, 16, 7


def fold(script: str, shared_kernel: bool) -> Counter[Stack]:
    """Counts the stacks in the output of `perf script --fields comm,pid,ip,sym`.

    On a shared kernel, processes outside the role's PID namespace appear without a process ID. Of their
    stacks only the packet handling is kept, since forwarding runs in whichever process sent the packet.
    """
    stacks: Counter[Stack] = Counter()
    for sample in script.strip("\n").split("\n\n"):
        heading, *lines = sample.split("\n")
        if not (process := re.fullmatch(r"\s*(.*?)\s+(-?\d+)\s*", heading)):
            continue
        frames = [line.strip().partition(" ")[2].replace(";", ":") or "[unknown]" for line in reversed(lines)]
        if not shared_kernel or int(process[2]) > 0:
            stacks[(process[1], *frames)] += 1
        elif RECEIVING in frames:
            stacks[("[softirq of all roles]", *frames[frames.index(RECEIVING) :])] += 1
    return stacks


def folded(stacks: Mapping[Stack, int]) -> str:
    return "".join(f"{';'.join(stack)} {count}\n" for stack, count in sorted(stacks.items()))


def svg(stacks: Mapping[Stack, int], title: str) -> str:
    total, height = sum(stacks.values()), (max(map(len, stacks)) + 2) * ROW
    page = Element(
        "svg",
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {WIDTH} {height}",
        style="font: 11px monospace; background: white",
    )
    SubElement(page, "text", x="4", y="12").text = f"{title}: {total:,} samples"
    frames: dict[Stack, list[int]] = defaultdict(list)
    edge = 0
    for stack, count in sorted(stacks.items()):
        for depth in range(len(stack)):
            frames[stack[: depth + 1]] += [edge, edge + count]
        edge += count
    for stack, edges in frames.items():
        share, name = (edges[-1] - edges[0]) / total, "".join(filter(str.isprintable, stack[-1]))
        x, y, width = edges[0] / total * WIDTH, height - len(stack) * ROW, share * WIDTH
        frame = SubElement(page, "g", transform=f"translate({x:.1f} {y})")
        SubElement(frame, "title").text = f"{name}: {share:.1%}"
        colour = f"hsl({zlib.crc32(name.encode()) % 50} 85% 68%)"
        SubElement(frame, "rect", width=f"{width:.1f}", height=str(ROW - 1), fill=colour)
        if (letters := int(width / LETTER)) > 2:
            SubElement(frame, "text", x="2", y="11").text = name[:letters]
    return tostring(page, encoding="unicode")
