"""The CPU time and memory of 1,000 mappings of ResNet-34 on f1: through the Python package, and through a pipe."""
import json
import os
import resource
import statistics
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import marsim

COUNT, REPEATS = 1000, 3


def cpu_s() -> float:
    """Of this process, and of the children that it has waited for."""
    own, children = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return own.ru_utime + own.ru_stime + children.ru_utime + children.ru_stime


def resident_mb() -> float:
    """Of this process and its children."""
    processes = [str(os.getpid()), *Path("/proc/thread-self/children").read_text().split()]
    pages = sum(int(Path("/proc", process, "statm").read_text().split()[1]) for process in processes)
    return pages * resource.getpagesize() / 1e6


def through_package(mappings: list[Any]) -> list[float]:
    with marsim.load(platform="f1", workload="resnet34") as problem:
        latencies_s = [problem.evaluate(mapping).latency_s for mapping in mappings[:100]]
        early_mb = resident_mb()
        latencies_s += [problem.evaluate(mapping).latency_s for mapping in mappings[100:]]
        print(f"memory after 100 mappings {early_mb:.1f} MB, and after {len(mappings)} {resident_mb():.1f} MB")
    return latencies_s


def through_pipe(mappings: list[Any]) -> list[float]:
    words = [str(marsim.PREFIX / "bin/marsim"), "simulate", "-p", "f1", "-w", "resnet34", "-m", "-"]
    latencies_s = []
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as program:
        assert program.stdin and program.stdout
        for mapping in mappings:
            print(json.dumps(mapping), file=program.stdin, flush=True)
            latencies_s.append(json.loads(program.stdout.readline())["latency_s"])
    return latencies_s


def main() -> None:
    found = [marsim.search(platform="f1", workload="resnet34", method="mars", budget=50, seed=seed).mapping
             for seed in range(1, 11)]
    mappings = found * (COUNT // len(found))
    times_s: dict[Callable[[list[Any]], list[float]], list[float]] = {through_package: [], through_pipe: []}
    answers = []
    for _ in range(REPEATS):
        for way, times in times_s.items():
            start_s = cpu_s()
            answers.append(way(mappings))
            times.append(cpu_s() - start_s)
    assert all(answer == answers[0] for answer in answers)
    for way, times in times_s.items():
        print(f"{way.__name__}: {statistics.median(times):.2f} s of CPU ({min(times):.2f} to {max(times):.2f})")


if __name__ == "__main__":
    main()
