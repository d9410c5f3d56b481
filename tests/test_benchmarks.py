"""The benchmarks run, their checks can fail, and the peers do the work that we say they do."""

import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from asv_benchmarks import suite
from asv_benchmarks.case import Case, Contest, Contestant, Field, Verdict
from asv_benchmarks.cases import all_cases
from asv_benchmarks.data import KINDS, aligned_empty, operand
from asv_benchmarks.judge import Judge
from asv_benchmarks.peers import PEERS, rivals
from asv_benchmarks.peers.job import CAST, Job
from asv_benchmarks.race import Result, Score, race
from asv_benchmarks.table import faults, group_table, summary_table
from vecmath.kernels import KERNELS
from vecmath_accuracy.oracles import ORACLES

ROOT = Path(__file__).parent.parent
NUMPY = Field(["numpy"])


def small_job(name, dtype="float32"):
    inputs = tuple(operand(name, i, (50,), dtype) for i in range(ORACLES[name].arity))
    return Job(name, inputs, aligned_empty((50,), dtype))


def compare(*arguments):
    command = [sys.executable, "-m", "asv_benchmarks.compare", *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


@pytest.fixture(params=[name for name, peer in PEERS.items() if peer.by_default])
def peer(request):
    library, *_ = [pytest.importorskip(module) for module in PEERS[request.param].modules]
    if request.param != "jax":
        yield request.param
        return
    float64_was_on = library.config.jax_enable_x64
    yield request.param
    library.config.update("jax_enable_x64", float64_was_on)


def test_every_kernel_has_a_case_in_every_type():
    cases = {(c.name, c.dtype) for c in all_cases() if c.group.startswith("functions")}
    assert cases >= {(n, dtype) for n in KERNELS for dtype in ("float16", "float32", "float64")}


def test_no_two_cases_share_a_label():
    assert len({(case.group, case.label) for case in all_cases()}) == len(all_cases())


def one_case_of_each_variant():
    cases = [c for c in all_cases() if c.elements <= 10**5 and c.group != "startup"]
    return list({(case.group, case.variant): case for case in reversed(cases)}.values())


@pytest.mark.parametrize("case", one_case_of_each_variant(), ids=lambda c: f"{c.group} {c.label}")
def test_case_races_and_everyone_agrees(case):
    result = race(case, Field(["numpy", "scipy"]), seconds=0)
    assert result.wrong == []
    assert result.ratio > 0
    if case.against_peers and not case.group.startswith("recurrences"):  # these have no ULP bound
        assert result.ours.verdict.max_ulp < 1


def test_asv_classes_run():
    benchmark = suite.functions_tanh()
    benchmark.setup("tanh float32")
    try:
        benchmark.time_call("tanh float32")
        assert 0.4 < benchmark.track_max_ulp("tanh float32") < 1
    finally:
        benchmark.teardown("tanh float32")


@pytest.mark.parametrize("dtype", ["float32", "float64", "bfloat16"])
def test_each_form_of_a_peer_computes_its_function(peer, dtype):
    jobs = [small_job(name, dtype) for name in ORACLES]
    jobs.append(Job(CAST, (operand(CAST, 0, (50,), "float16"),), aligned_empty((50,), dtype)))
    verdicts = {}
    with np.errstate(all="ignore"):
        for job in jobs:
            judge = Judge(job)
            for contestant in rivals(job, Field([peer])):
                verdicts[job.function, contestant.form] = judge(contestant).agrees
    assert [key for key, agrees in verdicts.items() if not agrees] == []
    assert verdicts or (peer, dtype) == ("numexpr", "bfloat16")
    if peer in ("torch", "jax", "onnxruntime") and dtype == "float32":
        assert {function for function, _ in verdicts} == {job.function for job in jobs}


@pytest.mark.parametrize("view", [lambda a: a.T, lambda a: a[::-1, ::2]], ids=["T", "strided"])
def test_peers_take_views_and_allocate(peer, view):
    job = Job("sigmoid", (view(operand("sigmoid", 0, (6, 10), "float32")),), None)
    assert {Judge(job)(contestant).agrees for contestant in rivals(job, Field([peer]))} == {True}


@pytest.mark.parametrize("name", ["gelu", "silu", "mish"])
def test_peers_that_read_their_input_twice_work_in_place(peer, name):
    (x,) = small_job(name).inputs
    job = Job(name, (x,), x)
    judge = Judge(job, restore=partial(np.copyto, x, x.copy()))
    assert [c.label for c in rivals(job, Field([peer])) if not judge(c).agrees] == []


def test_judge_rejects_a_near_relative():
    job = small_job("gelu")
    (gelu_tanh,) = rivals(Job("gelu_tanh", job.inputs, job.out), NUMPY)
    assert not Judge(job)(gelu_tanh).agrees


def test_judge_rejects_a_result_left_by_another_contestant():
    job = small_job("exp")
    judge = Judge(job)
    assert judge(next(rivals(job, NUMPY))).agrees
    assert not judge(Contestant("idle", lambda: job.out)).agrees


def test_judge_rejects_another_type():
    job = small_job("exp")
    assert not Judge(job)(Contestant("wide", partial(np.exp, *job.inputs, dtype="f8"))).agrees


def test_judge_measures_the_error():
    x = np.ones(3, np.float32)
    verdict = Judge(Job(CAST, (x,), None))(Contestant("off", lambda: x + np.float32(3 * 2**-23)))
    assert verdict == Verdict(agrees=True, max_ulp=3)


def test_a_wrong_rival_is_reported_and_not_timed():
    job = small_job("exp")
    right, wrong = (Contestant(f.__name__, partial(f, *job.arguments)) for f in (np.exp, np.sin))
    case = Case("g", "exp", "float32", lambda: Contest(right, lambda _: [wrong], Judge(job)))
    result = race(case, NUMPY, seconds=0)
    assert result.rivals == []
    assert list(faults(result, 1)) == ["g: exp float32: sin computes something else"]
    assert "no peer" in group_table([result], every_peer=False, markdown=False)


def test_in_place_calls_all_see_the_same_input():
    case = next(case for case in all_cases() if case.variant == "7 in place")
    contest = case.prepare()
    seen = set()
    watcher = Contestant("watcher", lambda: seen.add(contest.ours.call().tobytes()))
    watched = Contest(watcher, lambda _: [], restore=contest.restore)
    race(Case("g", "watched", "", lambda: watched), NUMPY, seconds=0)
    assert len(seen) == 1


def result_with(name, our_rounds, its_rounds, cores=1):
    ours, its = (
        Score(Contestant(library, print), Verdict(True), 1, rounds, cores, 1)
        for library, rounds in (("vecmath", our_rounds), ("peer", its_rounds))
    )
    return Result(Case("g", name, "float32", print), ours, [its], [])


def test_tables_put_the_worst_first_and_ignore_outliers():
    results = [result_with("won", [1, 1, 1, 50], [0.1, 8, 8, 8]), result_with("lost", [2], [1])]
    rows = group_table(results, every_peer=False, markdown=False).splitlines()[-2:]
    assert [row.split()[::2][:2] for row in rows] == [["lost", "0.50x"], ["won", "8.00x"]]
    summary = summary_table({"g": [r.ratio for r in results]}, ["g"], markdown=False).splitlines()[
        2
    ]
    assert summary.split() == ["g", "2", "2.00x", "0.50x"]


def test_a_peer_beyond_its_thread_limit_is_reported():
    result = result_with("exp", [1], [1], cores=2)
    assert list(faults(result, threads=1)) == ["g: exp float32: peer used 2.0 cores, not 1"]
    assert list(faults(result, threads=2)) == []


@pytest.mark.parametrize("kind", KINDS)
def test_data_is_aligned_and_repeatable(kind):
    first, second = (operand("exp", 0, (1000,), "float32", kind) for _ in range(2))
    assert first.ctypes.data % 64 == 0
    assert first.tobytes() == second.tobytes()


def test_compare_prints_a_table():
    done = compare(*"--group functions --name tanh --peer numpy --seconds 0 --markdown".split())
    assert done.returncode == 0, done.stderr
    for expected in ("CPU: ", "| tanh float32", "| tanh float64", "geometric mean"):
        assert expected in done.stdout


def test_compare_lists_the_valid_names_for_a_wrong_one():
    done = compare("--group", "fnctions")
    assert done.returncode == 2
    assert "no fnctions; choose from" in done.stderr
    assert "two-threads" in done.stderr
