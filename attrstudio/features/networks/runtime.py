"""Run a network on onnxruntime, and keep its 8-bit graph on disk."""

import threading
import zipfile
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from attrstudio.base.arrays import Array
from attrstudio.base.atomic import atomic_file
from attrstudio.base.errors import AttrstudioError
from attrstudio.base.folders import cache_folder
from attrstudio.features.networks.backbone import Backbone

if TYPE_CHECKING:
    from attrstudio.features.networks.transformer import Builder

Inputs = dict[str, Array]
_GRAPH_VERSION = 1  # raise it, and the stored features' versions, whenever an 8-bit graph changes
_DIRECT_ML = "DmlExecutionProvider"
_GPU_PROVIDERS = ("CUDAExecutionProvider", "ROCMExecutionProvider", _DIRECT_ML)
_direct_ml_running = threading.Lock()  # it allows one thread in `run`, and its sessions share an allocator
_loading = threading.Lock()  # one for all networks, as building a graph takes much memory


@dataclass(frozen=True)
class Network:
    """A backbone that can run. Its graph is built when it is first needed."""

    backbone: Backbone
    assemble: Callable[["Builder"], Sequence[str]]  # builds the graph, and names its outputs
    inputs: Callable[[Array], Inputs]  # from a sample: height × width × 3 uint8 pixels, or a text's tokens
    examples: Callable[[], Sequence[Array]]  # typical samples, by which the 8-bit graph is scaled
    exact_steps: int  # see `QuantisedBuilder`
    weights: Backbone | None = None  # whose file holds the tensors, if it is not the backbone's own
    _sessions: dict[bool, Any] = field(default_factory=dict, init=False, compare=False)

    def run(self, sample: Array, *, exact: bool) -> list[Array]:
        """Each output, as tokens × channels in float16."""
        if exact not in self._sessions:
            with _loading:
                if exact not in self._sessions:
                    self._sessions[exact] = self._open(exact)
        session, inputs = self._sessions[exact], self.inputs(sample)
        with _direct_ml_running if _DIRECT_ML in session.get_providers() else nullcontext():
            outputs = session.run(None, inputs)
        return [tokens.astype(np.float16) for tokens in outputs]

    def _open(self, exact: bool) -> Any:
        self.backbone.file()
        import onnxruntime

        gpus = [name for name in _GPU_PROVIDERS if name in onnxruntime.get_available_providers()]
        # The 8-bit operators are for processors; a GPU would hand each of them back.
        return (
            open_session(self._build(exact=True), gpus) if exact or gpus else open_session(self._kept_graph())
        )

    def _kept_graph(self) -> bytes:
        name = f"{self.backbone.name}-{self.backbone.version}-{_GRAPH_VERSION}.zip"
        path = cache_folder() / "networks" / name
        # ZIP checks a checksum. Whatever the damage, building again mends it.
        with suppress(Exception), zipfile.ZipFile(path) as archive:
            return archive.read("graph.onnx")
        graph = self._build(exact=False)
        # A full or read-only disk only costs time.
        with (
            suppress(AttrstudioError),
            atomic_file(path, durable=False) as file,
            zipfile.ZipFile(file, "w") as archive,
        ):
            archive.writestr("graph.onnx", graph)
        return graph

    def _build(self, *, exact: bool) -> bytes:
        from safetensors import safe_open

        from attrstudio.features.networks.quantised import QuantisedBuilder
        from attrstudio.features.networks.transformer import Builder

        path = (self.weights or self.backbone).verified_file()

        def tensor(name: str) -> Array:
            with safe_open(path, "numpy") as file:  # what was read stays in memory while the file is open
                return file.get_tensor(name)

        if exact:
            build = Builder(tensor)
        else:
            build = QuantisedBuilder(tensor, list(map(self.inputs, self.examples())), self.exact_steps)
        return build.serialised(self.assemble(build))


def open_session(graph: bytes, gpus: Sequence[str] = ()) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # we run one picture per core
    options.enable_mem_pattern = _DIRECT_ML not in gpus  # which it does not support
    return onnxruntime.InferenceSession(graph, options, [*gpus, "CPUExecutionProvider"])


def patches(pixels: Array, side: int) -> Array:
    """Cut height × width × 3 pixels into cells × (3 · side · side), row by row."""
    rows, columns = pixels.shape[0] // side, pixels.shape[1] // side
    return pixels.reshape(rows, side, columns, side, 3).transpose(0, 2, 4, 1, 3).reshape(rows * columns, -1)


def example_pictures(side: int) -> list[Array]:
    """Two pictures of side × side × 3 uint8 pixels."""
    return [_ellipses(side, seed) for seed in (0, 1)]


def _ellipses(side: int, seed: int) -> Array:
    """Overlapping ellipses of all sizes, which have about the edges and flat areas of a photo."""
    random = np.random.RandomState(seed)  # unlike a Generator's, its numbers are the same in every NumPy
    rgb = np.full((side, side, 3), 128, np.uint8)
    for radius in 3 / np.sort(random.uniform(0.02, 1, 600)):
        colour = np.clip(random.uniform(20, 235) + random.normal(0, 30, 3), 0, 255)
        axes = 2 * radius, radius * random.uniform(0.2, 2)
        box = random.uniform(0, side, 2).tolist(), axes, random.uniform(0, 180)
        cv2.ellipse(rgb, box, colour.tolist(), cv2.FILLED, cv2.LINE_AA)
    return rgb
