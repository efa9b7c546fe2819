"""Running a BERT encoder on the CPU, with ONNX Runtime."""

from collections.abc import Sequence

import numpy as np
import onnxruntime

from somagent.corpus.columns import Flags, Floats, Ints
from somagent.methods.contextual.adapter import Adapter
from somagent.methods.contextual.bert import BertFiles, BertWeights
from somagent.methods.contextual.onnx_graph import INPUT, BertGraph

_ONLY_ERRORS = 3  # This is a level of ONNX Runtime's log.


class OnnxBackend:
    """The layers of a BERT encoder. A call uses one core, and threads may call it at once."""

    batch_subwords = 512  # Larger batches fall out of the processor's cache.
    pads = False  # Small batches cost no speed, and without padding no sentence affects another.

    def __init__(
        self, files: BertFiles, layers: Sequence[int], adapter: Adapter | None, *, int8: bool
    ) -> None:
        weights = BertWeights(files)
        self.word_embeddings = weights.word_embeddings
        positions = weights["embeddings.position_embeddings.weight"]
        first_segment = weights["embeddings.token_type_embeddings.weight"][0]
        self._added_by_position = positions[files.first_position :] + first_segment
        self.positions, self.dimensions = positions.shape

        def weight(name: str) -> Floats:
            return adapter.merged(name, weights[name]) if adapter else weights[name]

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, _ONLY_ERRORS
        # The graph is already fused, and a plan of its memory would hold for one shape only.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_mem_pattern = False
        onnxruntime.disable_telemetry_events()
        model = BertGraph(files.config, weight, int8=int8).serialised(layers)
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    def states(self, ids: Ints, is_text: Flags) -> Floats:
        embeddings = self.word_embeddings(ids) + self._added_by_position[: ids.shape[1]]
        return np.stack(self._session.run(None, {INPUT: embeddings}))
