"""Classifying one frame with a linear model, beside the same steps in ONNX Runtime, on one thread.

Run: python benchmarks/classify.py

The model is absorbance, SNV, a Savitzky-Golay derivative, PCA and LDA. The peer is timed as those steps, and with the
linear ones folded by hand into one matrix. Each is called in two ways, and the quicker of two ways of writing SNV
counts. Both sides give the probabilities alone.
"""

import time
import timeit
from collections import defaultdict
from collections.abc import Callable
from itertools import product

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from scipy.signal import savgol_coeffs
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from threadpoolctl import threadpool_limits

from optaxon.models.frozen import Region
from optaxon.models.preprocessing import parse_preprocessing
from optaxon.models.scoring import Scorer
from optaxon.models.sum_head import SumHead
from optaxon.models.training.auto import fit_auto
from optaxon.models.training.fit import FittedMethod, LinearMap
from optaxon.models.training.freeze import freeze
from optaxon.models.training.training_set import TrainingSet
from optaxon.models.views import DARKEST

Peer = Callable[[], np.ndarray]
WINDOW = 15
STEPS = parse_preprocessing(f"absorbance,snv,smooth={WINDOW},derivative=1")
INNER = slice(WINDOW // 2, -(WINDOW // 2))  # a convolution has no answer for the ends


def made_up_study(pixels: int) -> TrainingSet:
    """Two classes that differ in a band, and in how much another band varies, which calls for a kernel."""
    random, classes = np.random.default_rng(0), np.arange(150) % 2
    axis = np.arange(float(pixels))
    bands = np.exp(-0.5 * ((axis / pixels - np.linspace(0.1, 0.9, 12)[:, None]) / 0.04) ** 2)
    depths = random.normal(0.3, 0.05, (150, 12))
    depths[:, 5] += 0.08 * classes
    depths[:, 8] += classes * random.choice([-0.15, 0.15], 150)
    spectra = random.uniform(0.2, 0.4, (150, 1)) * 10 ** (-depths @ bands) + random.normal(0, 2e-4, (150, pixels))
    return TrainingSet(axis, spectra, classes, ("a", "b"), np.arange(150), quantity="reflectance")


def onnx_peers(snv: list, linear: list, constants: dict[str, np.ndarray], frame: np.ndarray) -> dict[str, Peer]:
    """One graph, called in the usual way and on buffers that were bound beforehand."""
    steps = [
        ("Max", ["frame", "darkest"], "lit", {}),
        ("Log", ["lit"], "log", {}),  # SNV cancels absorbance's factor, and its sign is in the weights
        *snv,
        *linear,
        ("Add", ["product", "bias"], "logit", {}),
        ("Sigmoid", ["logit"], "probability", {}),
    ]
    used = {name for _, inputs, _, _ in steps for name in inputs}
    graph = helper.make_graph(
        [helper.make_node(kind, inputs, [output], **options) for kind, inputs, output, options in steps],
        "classify",
        [helper.make_tensor_value_info("frame", TensorProto.FLOAT, [1, 1, frame.size])],
        [helper.make_tensor_value_info("probability", TensorProto.FLOAT, [1, 1, 1])],
        [numpy_helper.from_array(np.asarray(constants[name], np.float32), name) for name in used & set(constants)],
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    feed, binding = {"frame": frame.reshape(1, 1, -1)}, session.io_binding()
    taken, answer = np.zeros_like(feed["frame"]), np.zeros((1, 1, 1), np.float32)
    binding.bind_cpu_input("frame", taken)
    binding.bind_ortvalue_output("probability", onnxruntime.OrtValue.ortvalue_from_numpy(answer))

    def bound() -> np.ndarray:
        taken[0, 0] = frame
        session.run_with_iobinding(binding)
        return answer

    return {"run": lambda: session.run(["probability"], feed)[0], "bound buffers": bound}


def linear_rivals(data: TrainingSet, frame: np.ndarray) -> tuple[Scorer, dict[str, list[Peer]]]:
    pixels = STEPS.apply(data.axis, data.spectra)[1]
    pca = PCA(10, random_state=0).fit(pixels[:, INNER])
    lda = LinearDiscriminantAnalysis().fit(pca.transform(pixels[:, INNER]), data.classes)
    weights = np.zeros((1, data.axis.size))
    weights[:, INNER] = lda.coef_ @ pca.components_
    bias = lda.intercept_ - weights[:, INNER] @ pca.mean_
    head = SumHead(weights=np.array([[0.0, 1.0]]), bias=np.zeros(2))
    region = Region(start=100, end=120, direction=1, preprocessing=STEPS)
    fit = FittedMethod(
        "linear", (LinearMap(STEPS, weights, bias),), head, head.judge(pixels @ weights.T + bias)[0], (region,)
    )
    constants = {
        "darkest": DARKEST,
        "ones": np.ones(frame.size),
        "filter": -savgol_coeffs(WINDOW, 2, deriv=1, use="dot")[None, None],
        "components": pca.components_.T,
        "discriminant": lda.coef_.T,
        "folded": STEPS.fold(data.axis, weights).T,
        "bias": bias,
    }
    snvs = [
        [("LayerNormalization", ["log", "ones"], "snv", {"epsilon": 0.0})],
        [
            ("ReduceMean", ["log"], "mean", {"axes": [2]}),
            ("Sub", ["log", "mean"], "centred", {}),
            ("Mul", ["centred", "centred"], "squares", {}),
            ("ReduceMean", ["squares"], "variance", {"axes": [2]}),
            ("Sqrt", ["variance"], "deviation", {}),
            ("Div", ["centred", "deviation"], "snv", {}),
        ],
    ]
    forms = {
        "the same steps": [
            ("Conv", ["snv", "filter"], "slope", {}),
            ("MatMul", ["slope", "components"], "along", {}),
            ("MatMul", ["along", "discriminant"], "product", {}),
        ],
        "folded by hand": [("MatMul", ["snv", "folded"], "product", {})],
    }
    peers = defaultdict(list)
    for (name, linear), snv in product(forms.items(), snvs):
        for call, peer in onnx_peers(snv, linear, constants, frame).items():
            peers[f"{name}, by {call}"].append(peer)
    return Scorer(freeze(fit, data), data.axis), peers


def best_microseconds(*rivals: Callable[[], object]) -> list[float]:
    """CPU time of a call, taking turns so that a busy spell hits all."""
    turns = [[timeit.timeit(rival, timer=time.process_time, number=100) for rival in rivals] for _ in range(100)]
    return (np.min(turns, axis=0) * 1e4).tolist()


def time_linear(data: TrainingSet) -> None:
    frame = data.spectra[0].astype(np.float32)
    scorer, peers = linear_rivals(data, frame)
    for name, forms in peers.items():
        for peer in forms:
            np.testing.assert_allclose(peer().item(), scorer.score(frame).probabilities[1], rtol=2e-3)
        ours, *theirs = best_microseconds(lambda: scorer.score(frame).probabilities, *forms)
        print(
            f"{frame.size} pixels, linear model: {ours:.1f} us; ONNX Runtime, {name}: {min(theirs):.1f} us; "
            f"{min(theirs) / ours:.2f}x faster (target: ahead on bound buffers)"
        )


def time_default(data: TrainingSet) -> None:
    """No peer here: this is the model's share of the engine's step."""
    model = freeze(fit_auto(data, None, 0), data)
    scorer, frames = Scorer(model, data.axis), data.spectra[:32].astype(np.float32)

    def verdict(spectra: np.ndarray) -> object:
        scores = scorer.score(spectra)
        return scores.probabilities, scores.best, scores.undecided, scores.unlikeness

    one, many = best_microseconds(lambda: verdict(frames[0]), lambda: verdict(frames))
    shape = f"views: {len(model.views)}, readings: {model.head.inputs}"
    print(f"{data.axis.size} pixels, auto ({shape}) with its outlier check: {one:.1f} us; 32 rows: {many:.0f} us")


def main() -> None:
    with threadpool_limits(1):
        for pixels in (2048, 3648):
            data = made_up_study(pixels)
            time_linear(data)
            time_default(data)


if __name__ == "__main__":
    main()
