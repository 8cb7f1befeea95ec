"""An optimiser of your own: hill climbing over the cuts of AlexNet's layers on eight FPGAs."""
import random

import marsim

CONVOLUTIONS = ["conv1", "conv2", "conv3", "conv4", "conv5"]
CUTS = [{"H": 8}, {"H": 4, "W": 2}, {"H": 2, "Cout": 4}, {"H": 2, "W": 2, "Cout": 2}, {"Cout": 8}, {"Cin": 8}]


def latency_s(problem: marsim.Problem, cuts: dict[str, dict[str, int]]) -> float:
    layers = [{"name": name, "es": cut} for name, cut in cuts.items()] + [{"name": "fc*", "es": {"Cout": 8}}]
    mapping = {"sets": [{"accelerators": "fpga[0-7]", "design": "winograd", "layers": layers}]}
    try:
        return float(problem.evaluate(mapping).latency_s)
    except (marsim.NoAnswer, marsim.InputError):  # It does not fit, or a dimension is too short for its cut.
        return float("inf")


def main() -> None:
    chance = random.Random(1)
    best = {name: CUTS[0] for name in CONVOLUTIONS}
    with marsim.load(platform="f1", workload="alexnet", brief=True) as problem:
        best_s = latency_s(problem, best)
        print(f"start: {1e3 * best_s:.3f} ms")
        for _ in range(100):
            candidate = {**best, chance.choice(CONVOLUTIONS): chance.choice(CUTS)}
            candidate_s = latency_s(problem, candidate)
            if candidate_s < best_s:
                best, best_s = candidate, candidate_s
    print(f"best: {1e3 * best_s:.3f} ms with {best}")


if __name__ == "__main__":
    main()
