"""What a benchmark is made of. Nothing here knows which kind of operation is timed."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

VECMATH = "vecmath"


@dataclass(frozen=True)
class Contestant:
    """One library's way to do a case's work, with all compiling and binding already done."""

    library: str
    call: Callable[[], Any]
    #: Tells apart the forms of one library, of which the fastest counts.
    form: str = ""
    #: Turns what `call` returned into what the contest's judge reads.
    read: Callable[[Any], Any] = lambda returned: returned
    #: Entered around each batch of calls, off the clock.
    context: Callable[[], AbstractContextManager[Any]] = nullcontext

    @property
    def label(self) -> str:
        return f"{self.library} ({self.form})" if self.form else self.library


@dataclass(frozen=True)
class Verdict:
    """Whether a contestant computes the right thing, and its largest error in ULP if known."""

    agrees: bool
    max_ulp: float | None = None


@dataclass(frozen=True)
class Field:
    """The peers that may take part, and the number of threads that each may use."""

    peers: Sequence[str]
    threads: int = 1


@dataclass(frozen=True)
class Contest:
    """A case with its arrays made. asv times `ours` alone, so the rivals are built on demand."""

    ours: Contestant
    rivals: Callable[[Field], Iterable[Contestant]]
    #: Runs a contestant once and judges its result. None where there is no result to judge.
    judge: Callable[[Contestant], Verdict] | None = None
    #: Restores, off the clock, the input that each call destroys.
    restore: Callable[[], None] | None = None


@dataclass(frozen=True)
class Case:
    """A cheap description of one measurement; `prepare` does the costly part."""

    group: str
    name: str
    dtype: str
    prepare: Callable[[], Contest]
    variant: str = ""
    #: Units of work in one call: array elements, or a recurrence's steps.
    elements: int = 1
    #: False where the rival is a yardstick (a copy, one thread) and no competitor.
    against_peers: bool = True
    #: What asv records: any of "time", "peakmem" and "ulp".
    tracked: tuple[str, ...] = ("time",)

    @property
    def label(self) -> str:
        return " ".join(filter(None, (self.name, self.dtype, self.variant)))
