"""What a part is given: the build, the workloads, the user's choices, and the way to race.

Timings on a shared machine drift, so contestants take turns, and a ratio is the median of the
ratios within rounds.
"""

import statistics
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from commands import execute
from workloads import Program, Workloads

Timer = Callable[[], float]  # does the work once, checks it, and returns the seconds


@dataclass
class Race:
    rounds: list[dict[str, float]]

    def seconds(self, contestant: str) -> float:
        return statistics.median(times[contestant] for times in self.rounds)

    def ratio(self, contestant: str, over: str) -> float:
        return statistics.median(times[contestant] / times[over] for times in self.rounds)

    def ratios(self, contestant: str) -> dict[str, float]:
        """The contestant's time over that of each other one."""
        return {other: self.ratio(contestant, other) for other in self.rounds[0]
                if other != contestant}

    def keep_fastest(self, name: str, settings: Iterable[str]) -> None:
        """Of one contestant that ran with several settings, keeps the fastest, under this name."""
        columns = {setting: [times.pop(setting) for times in self.rounds] for setting in settings}
        for times, seconds in zip(self.rounds, min(columns.values(), key=statistics.median)):
            times[name] = seconds


@dataclass
class Bench:
    build: Path
    workloads: Workloads
    names: list[str]  # of programs or modules; none means each part's usual ones
    peers: list[str]
    chosen_rounds: int | None
    filter: str | None
    chart: Path
    baseline: Path | None  # another build, to compare with

    @property
    def wasmunch(self) -> Path:
        return self.build / "wasmunch"

    @property
    def scratch(self) -> Path:
        """A folder for this run alone."""
        return self.workloads.scratch

    def programs(self, usual: list[str]) -> list[Program]:
        """The programs that the user named, by themselves or by their module, or the usual ones."""
        programs = self.workloads.programs
        chosen = [name for wanted in self.names for name, program in programs.items()
                  if wanted == (name if wanted in programs else program.module)]
        return [programs[name] for name in (chosen if self.names else usual)]

    def timed_groups(self) -> Iterator[tuple[str, list[Program]]]:
        """The programs to tune on, and then the others, each with the label for their mean."""
        held_out = self.workloads.group("held-out")
        programs = self.programs(self.workloads.group("run") + held_out)
        for label, is_held_out in (("Geometric mean", False), ("Held out, mean", True)):
            if group := [one for one in programs if (one.name in held_out) == is_held_out]:
                yield label, group

    def modules(self, usual: list[str]) -> list[str]:
        programs = self.workloads.programs
        chosen = (programs[name].module if name in programs else name for name in self.names)
        return list(dict.fromkeys(chosen)) or usual

    def race(self, timers: Mapping[str, Timer], usual_rounds: int = 3) -> Race:
        """Each round starts with another contestant, since the first may find cold caches."""
        names = list(timers)
        rounds = []
        for number in range(self.chosen_rounds or usual_rounds):
            first = number % len(names)
            rounds.append({name: timers[name]() for name in names[first:] + names[:first]})
        return Race(rounds)

    def apart(self, name: str, **changes: Any) -> "Bench":
        """A copy with inputs and outputs of its own, whose programs can run at the same time."""
        (self.scratch / name).mkdir(exist_ok=True)
        return replace(self, workloads=Workloads(self.scratch / name), **changes)

    def build_target(self, target: str) -> None:
        execute(["cmake", "--build", self.build, "--target", target])
