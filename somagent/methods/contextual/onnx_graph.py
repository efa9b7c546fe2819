"""BERT's layers as an ONNX graph, written with ONNX Runtime's fused operators.

In int8, each token and each row of a weight has its own scale. So a token's vector does not depend
on the rest of its batch, and the huge values of a few tokens cost the others no precision.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from somagent.corpus.columns import Array, Floats

INPUT = "embeddings"  # This is the name of the graph's input, of shape (rows, length, dimensions).
_FUSED = "com.microsoft"  # This is the domain of ONNX Runtime's own operators.
_OPERATOR_SETS = (helper.make_opsetid("", 18), helper.make_opsetid(_FUSED, 1))
_STATE_LIMIT, _STATE_ZERO = 127, 128  # A state becomes an unsigned byte around this zero.
# Without VNNI, x86 adds two products in 16 bits, which a weight of more than 7 bits would overflow.
_WEIGHT_LIMIT = 63
_LEAST_MAGNITUDE = np.float32(1e-9)  # It keeps a row of zeros from being divided by zero.
_USUAL_EPSILON = 1e-12  # BERT's layer norms have this where the configuration names none.


class BertGraph:
    """Builds the graph node by node. A method takes and returns the names of tensors."""

    def __init__(
        self, config: Mapping[str, Any], weight: Callable[[str], Floats], *, int8: bool
    ) -> None:
        """`weight` gives each of a `BertModel`'s weights by its name."""
        self._weight, self._int8 = weight, int8
        self._dimensions, self._heads = config["hidden_size"], config["num_attention_heads"]
        self._epsilon = config.get("layer_norm_eps", _USUAL_EPSILON)
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def serialised(self, layers: Sequence[int]) -> bytes:
        """Return the model whose outputs are the states after each of `layers`."""
        states = [self._norm(INPUT, "embeddings.LayerNorm")]
        for number in range(max(layers)):
            states.append(self._layer(states[-1], f"encoder.layer.{number}"))
        outputs = [self._node("Identity", states[layer]) for layer in layers]
        shape = ["rows", "length", self._dimensions]
        tensors = [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)
            for name in (INPUT, *outputs)
        ]
        graph = helper.make_graph(self._nodes, "bert", tensors[:1], tensors[1:], self._constants)
        version = helper.find_min_ir_version_for(_OPERATOR_SETS, ignore_unknown=True)
        model = helper.make_model(graph, opset_imports=_OPERATOR_SETS, ir_version=version)
        return bytes(model.SerializeToString())

    def _layer(self, states: str, name: str) -> str:
        attended = self._attention(states, f"{name}.attention.self")
        states = self._add_and_norm(attended, states, f"{name}.attention.output")
        widened = self._linear(states, f"{name}.intermediate.dense")
        activated = self._node("BiasGelu", *widened, domain=_FUSED)
        return self._add_and_norm(activated, states, f"{name}.output")

    def _attention(self, states: str, name: str) -> str:
        products, bias = self._linear(states, f"{name}.query", f"{name}.key", f"{name}.value")
        parts = [f"{name}.{part}" for part in ("queries", "keys", "values")]
        split = helper.make_node("Split", [products], parts, axis=-1, num_outputs=len(parts))
        self._nodes.append(split)
        return self._node("MultiHeadAttention", *parts, bias, num_heads=self._heads, domain=_FUSED)

    def _add_and_norm(self, states: str, residual: str, name: str) -> str:
        products, bias = self._linear(states, f"{name}.dense")
        # ONNX Runtime's SkipLayerNormalization takes several times as long as these three nodes.
        added = self._node("Add", self._node("Add", products, bias), residual)
        return self._norm(added, f"{name}.LayerNorm")

    def _norm(self, states: str, name: str) -> str:
        scale, bias = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        return self._node("LayerNormalization", states, scale, bias, epsilon=self._epsilon)

    def _linear(self, states: str, *names: str) -> tuple[str, Floats]:
        """Apply linear layers side by side. The bias is returned for the next operator to add."""
        weight = np.concatenate([self._weight(f"{name}.weight") for name in names])
        bias = np.concatenate([self._weight(f"{name}.bias") for name in names])
        if self._int8:
            return self._int8_product(states, weight), bias
        return self._node("MatMul", states, weight.T), bias

    def _int8_product(self, states: str, weight: Floats) -> str:
        weight_scales = np.maximum(abs(weight).max(axis=1), _LEAST_MAGNITUDE) / _WEIGHT_LIMIT
        weight_bytes = np.rint(weight / weight_scales[:, None]).astype(np.int8)

        largest = self._node("ReduceMax", self._node("Abs", states), np.array([-1], np.int64))
        magnitudes = self._node("Max", largest, np.array(_LEAST_MAGNITUDE))
        step, zero = np.array(1 / _STATE_LIMIT, np.float32), np.array(_STATE_ZERO, np.uint8)
        within_one = self._node("Div", states, magnitudes)
        state_bytes = self._node("QuantizeLinear", within_one, step, zero)

        factors = state_bytes, weight_bytes.T, step, weight_scales, zero
        products = self._node("MatMulIntegerToFloat", *factors, domain=_FUSED)
        return self._node("Mul", products, magnitudes)

    def _node(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        """Add an operator with one output. An input is a tensor's name or a constant array."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = f"{operator}.{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, values: Array) -> str:
        name = f"constant.{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(values, name))
        return name
