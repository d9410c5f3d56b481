"""The cases as asv benchmarks: a class for each group and function, such as `functions_tanh`.

asv finds a parameter by its position. With a class for each function, a commit that adds a
function does not shift the history of the others.
"""

from collections import defaultdict
from contextlib import ExitStack
from typing import ClassVar

from .case import Case
from .cases import all_cases
from .elementwise import vecmath_threads


class _Benchmark:
    cases: ClassVar[dict[str, Case]]
    param_names = ("case",)
    timeout = 300

    def setup(self, label: str) -> None:
        self.contest = self.cases[label].prepare()
        self.contexts = ExitStack()
        self.contexts.enter_context(vecmath_threads(1))
        self.contexts.enter_context(self.contest.ours.context())
        self._call()  # compiles

    def teardown(self, label: str) -> None:
        self.contexts.close()

    def _call(self) -> None:
        # asv cannot stop its clock between calls, so an in-place case's time includes a copy.
        if self.contest.restore:
            self.contest.restore()
        self.contest.ours.call()


class _Time(_Benchmark):
    def time_call(self, label: str) -> None:
        self._call()


class _PeakMemory(_Benchmark):
    def peakmem_call(self, label: str) -> None:
        self._call()


class _Error(_Benchmark):
    unit = "ULP"

    def track_max_ulp(self, label: str) -> float | None:
        assert self.contest.judge is not None
        return self.contest.judge(self.contest.ours).max_ulp


_MEASURES = {"time": _Time, "peakmem": _PeakMemory, "ulp": _Error}


def _classes() -> dict[str, type]:
    members: dict[str, dict[str, Case]] = defaultdict(dict)
    for case in all_cases():
        if case.tracked:
            members[f"{case.group.replace('-', '_')}_{case.name}"][case.label] = case
    classes = {}
    for name, cases in members.items():
        bases = tuple(_MEASURES[measure] for measure in next(iter(cases.values())).tracked)
        classes[name] = type(name, bases, {"cases": cases, "params": [list(cases)]})
    return classes


globals().update(_classes())
