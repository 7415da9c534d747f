import re
import subprocess
import sys

import pytest

import archc
from archc.language import Shape
from archc.plan.compiler import build_graph, make_plan
from archc.plan.graph import Head
from archc.plan.problem import Problem
from archc.plan.stages import FitBanks, FullPass
from archc.support.settings import Resources

REFERENCE = "Km(5,256)-AP(3,2)-C(3,512)-R2-AP2"
CIFAR = Problem(Shape(32, 32, 3), 10, 50_000, 5000, test=10_000, resident_bytes=184_000_000)
GB = 10**9


def plan(text, memory, threads=2, disk=100 * GB):
    graph = build_graph([candidate.architecture for candidate in archc.expand(text)], CIFAR, optimize=True)
    return make_plan(graph, Resources(threads, int(memory), 300_000_000, disk), fuse=True)


@pytest.mark.parametrize(
    "text", [REFERENCE, "Km(5,256)-C(3,256)-AP(3,2)-C(3,512)-R2-AP2(*)", "Flip-Wk(4,256)-R2-GP3-Kernel"]
)
@pytest.mark.parametrize("memory", [2 * GB, 3 * GB, 20 * GB])
def test_plans_stay_inside_the_budget(text, memory):
    assert plan(text, memory, threads=64).peak_bytes <= memory


def fit_in_a_process(*options):
    """Its error message, and its peak resident memory. A child's starts from its parent's, so one stands between."""
    launcher = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:]); print(r.getrusage(-1).ru_maxrss)"
    command = [sys.executable, "-m", "archc", "fit", "--data", "sample", "--quiet", "--no-cache", "--json", *options]
    done = subprocess.run([sys.executable, "-c", launcher, *command], capture_output=True, text=True, check=True)
    return done.stderr, int(done.stdout.split()[-1]) * (1 if sys.platform == "darwin" else 1024)


def test_a_real_fit_keeps_to_a_budget_that_it_would_otherwise_exceed():
    text = "Km(3,128)-C(1,8)-R2-AP2"  # whose maps take 690 MB
    (_, free), (error, held) = fit_in_a_process(text), fit_in_a_process(text, "--memory", "600MB")
    assert not error
    assert held < 600_000_000 < free


def test_a_presets_refusal_asks_once_for_enough():
    refusal, _ = fit_in_a_process("--train-limit", "1500", "--memory", "200MB")
    (megabytes,) = re.findall(r"raise --memory to (\d+)MB", refusal)
    error, peak = fit_in_a_process("--train-limit", "1500", "--memory", f"{megabytes}MB")
    assert not error
    assert peak < int(megabytes) * 1_000_000


def test_keep_spill_or_compute_again():
    def placed(text, memory, **resources):
        features, maps = plan(text, memory, **resources).placements
        assert isinstance(features.subject, Head)
        return [(p.kept == 1, p.spills) for p in (features, maps)]

    assert placed(REFERENCE, 20 * GB) == [(True, False), (True, False)]
    cheap = "Km(3,256)-AP(2,2)-C(3,512)-R2-AP2"
    assert placed(cheap, 2 * GB) == [(True, False), (False, False)]
    assert placed(cheap, 1.1 * GB) == [(False, True), (False, False)]
    dear = "Km(9,256)-AP(4,4)-C(3,512)-R2-AP2"
    assert placed(dear, 2 * GB) == [(True, False), (False, True)]
    assert placed(dear, 2 * GB, disk=0) == [(True, False), (False, False)]


def test_a_refusal_names_the_layer_and_its_need():
    with pytest.raises(archc.BudgetError, match=r"C\(5,512\) needs [\d.]+ GB .* budget is 2 GB"):
        plan("Km(5,1024)-C(5,512)-R2-AP2", 2 * GB)
    with pytest.raises(archc.BudgetError, match="features fit neither"):
        plan(REFERENCE, 1.1 * GB, disk=0)


def test_an_ensemble_that_waits_its_turn_still_shares_the_dearest_product():
    alone = "Km(5,1024)-[C(3,256)-AP(3,2)]*2-C(3,512)-R2-AP3(*)"
    together = plan(f"{{Km(5,1024)-C(3,256)-AP(3,2)-C(3,512)-R2-AP3,{alone}}}", 17 * GB)
    assert [str(allotment.stage) for allotment in together.allotments].count("test") == 2
    assert together.cost.work < 1.3 * plan(alone, 17 * GB).cost.work


def test_a_sweep_shares_its_steps():
    sweep = plan("Km(5,256)-AP(3,2)-C_{PCA,FWM}(3,512)-{R,R2}-{AP2,MP2}", 20 * GB)
    stages = [allotment.stage for allotment in sweep.allotments]
    assert [str(s) for s in stages if isinstance(s, FitBanks)] == ["Km(5,256)", "C_PCA(3,512), C(3,512)"]
    assert [len(s.heads) for s in stages if isinstance(s, FullPass)] == [0, 8]


def test_a_large_sweep_goes_in_waves_that_fit():
    sweep = plan("Km(5,256)-AP(3,2)-C(3,512)-{R,R2}-{AP,MP,L2P}{2,3}", 8 * GB)
    assert all(p.kept == 1 for p in sweep.placements if isinstance(p.subject, Head))
    assert sum(isinstance(allotment.stage, FitBanks) for allotment in sweep.allotments) == 2


def test_explain_counts():
    explanation = archc.explain(REFERENCE, (32, 32, 3), 10)
    conv = explanation.layers[2]
    assert (conv.shape, conv.receptive_field, conv.eigenproblem) == ((12, 12, 512), (11, 11), 1440)
    assert conv.flops == 2 * 144 * 2304 * 512
    assert conv.parameters == 2304 * 512 + 144 * 512
    assert explanation.features == 4096
    assert archc.explain(REFERENCE, (32, 32, 3), 10, optimize=False).flops > 6 * explanation.flops
    assert {"sample scatters", "choose algorithms", "fuse"} <= {
        p.name for p in explanation.passes if p.seconds_saved > 0
    }


def test_explain_loads_no_kernel():
    script = f"import archc, sys; str(archc.explain('{REFERENCE}', (32, 32, 3), 10)); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numba", "scipy"} & set(modules)


def test_a_refusal_names_a_classifier_that_is_too_large_to_apply():
    text = "Flip-Wk(4,512)-R2-GP3-Kernel(4096,200000)"
    refusal = archc.explain(text, (32, 32, 3), 10, images=200_000, memory="4GB").refusal
    assert refusal.startswith("Kernel(4096,200000) needs")
