"""The table and the curves of docs/training.md, from finished training runs.

    python benchmarks/train_curves.py grpo=runs/a,runs/b,runs/c ppo=runs/d --svg curves.svg

Needs matplotlib for --svg.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

import verdictgym as vg
from verdictgym.train import Settings
from verdictgym.train.tasks import plan_tasks

# A single step's success rate is mostly noise, so a curve has this many points, each a mean.
POINTS = 20


def best_ignoring_feedback(rows: list[vg.TaskRow]) -> float:
    """The success on exactly these GuessNumber episodes of the best policy that ignores hints.

    Such a policy makes the same guesses whenever it is shown the same range. With hindsight, the
    best are the secrets that came up most often.
    """
    secrets = defaultdict(Counter)
    for row in rows:
        env = vg.make(row.env_id, **row.options)
        env.reset(**row.reset_arguments)
        secrets[env.low, env.high, env.max_turns][env.secret] += 1
    wins = (n for (*_, turns), seen in secrets.items() for _, n in seen.most_common(turns))
    return sum(wins) / len(rows)


def table_row(name: str, summary: dict, bound: float | None) -> str:
    before, after = (summary[stage]["success_rate"] for stage in ("before", "after"))
    cells = [name, summary["settings"]["seed"], f"{before:.3f}", f"{after:.3f}"]
    cells += ["" if bound is None else f"{bound:.3f}", round(summary["cpu_seconds"])]
    cells += [round(summary["seconds"]), *summary.get("versus_start", {}).values()]
    return f"| {' | '.join(map(str, cells))} |"


def draw(series: dict[str, list[Path]], path: Path) -> None:
    from matplotlib import pyplot

    pyplot.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "curves", "font.size": 9}
    figure, panels = pyplot.subplots(1, 2, figsize=(8, 2.8), layout="constrained")
    for panel, key in zip(panels, ("success_rate", "entropy"), strict=True):
        for name, runs in series.items():
            steps, values = curves(runs, "step")[0], curves(runs, key)
            panel.plot(
                steps, values.mean(0), label=f"{name}, {len(runs)} seed{'s' * (len(runs) > 1)}"
            )
            panel.fill_between(steps, values.min(0), values.max(0), alpha=0.25)
        panel.set(xlabel="step", title=f"{key.replace('_', ' ')} in training", ylim=(0, None))
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylim(0, 1)
    panels[1].legend(frameon=False)
    figure.savefig(path, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))


def curves(runs: list[Path], key: str) -> np.ndarray:
    found = []
    for run in runs:
        lines = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
        values = [line[key] for line in lines if line["stage"] == "rl"]
        found.append([part.mean() for part in np.array_split(np.array(values), POINTS)])
    return np.array(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("series", nargs="+", metavar="NAME=RUN,RUN")
    parser.add_argument("--svg", type=Path)
    arguments = parser.parse_args()
    pairs = (one.split("=", 1) for one in arguments.series)
    series = {name: [Path(run) for run in runs.split(",")] for name, runs in pairs}
    print("| Recipe | Seed | Before | After | Best ignoring hints | CPU s | Wall s |")
    for name, runs in series.items():
        for run in runs:
            summary = json.loads((run / "summary.json").read_text())
            rows = plan_tasks(Settings(**summary["settings"])).tests
            guessing = all(row.env_id == "games/GuessNumber-v0" for row in rows)
            print(table_row(name, summary, best_ignoring_feedback(rows) if guessing else None))
    if arguments.svg:
        draw(series, arguments.svg)


if __name__ == "__main__":
    main()
