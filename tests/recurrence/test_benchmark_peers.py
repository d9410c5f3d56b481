"""Each peer's form of each benchmarked recurrence computes what we compute."""

from dataclasses import replace

import pytest

from asv_benchmarks.case import Contestant
from asv_benchmarks.recurrent import FORMS, against_peers, workloads

WORKLOADS = {
    "lstm step": lambda: workloads.network("lstm", 1, 5),
    "gru batch": lambda: workloads.network("gru", 6, 5, batch=2),
    "scan": lambda: workloads.selective_scan(6, 5, 3),
    "delta": lambda: workloads.gated_delta_rule(6, 5),
}


@pytest.mark.parametrize("kind", WORKLOADS)
@pytest.mark.parametrize("peer", ["torch", "onnxruntime"])
def test_peers_agree(peer, kind):
    for module in (peer, "onnx"):
        pytest.importorskip(module)
    work = WORKLOADS[kind]()
    contestants = [contestant for forms in FORMS[peer] for contestant in forms(work, 1)]
    assert {against_peers(work).judge(contestant).agrees for contestant in contestants} == {True}


def test_the_judge_rejects_a_wrong_result():
    work = WORKLOADS["delta"]()
    contest = against_peers(work)
    y, _ = contest.ours.call()
    assert contest.judge(contest.ours).agrees
    forgetful = against_peers(replace(work, state=work.model.initial_state())).ours
    assert not contest.judge(forgetful).agrees
    assert not contest.judge(Contestant("wider", lambda: y.astype("d"))).agrees
