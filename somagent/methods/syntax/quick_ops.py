"""Quicker arithmetic for spaCy's networks. Half of a pipeline's time goes into matrix products."""

from typing import Any

import numpy as np
from spacy.language import Language
from thinc.api import Model, NumpyOps

from somagent.methods.kernels.products import largest_pieces, product


class _QuickOps(NumpyOps):  # type: ignore[misc]
    """Thinc's operations for the processor, with ours for its layers. They cannot train."""

    def gemm(
        self, x: Any, y: Any, out: Any = None, trans1: bool = False, trans2: bool = False
    ) -> Any:
        if trans1 or not trans2:
            return super().gemm(x, y, out=out, trans1=trans1, trans2=trans2)
        if out is None:
            return product(x, y)
        out[:] = product(x, y)
        return out

    def maxout(self, pieces: Any) -> tuple[Any, Any]:
        """Only training asks which piece was the largest."""
        return largest_pieces(pieces), np.zeros((0, 0), np.int32)


def quicken(nlp: Language) -> None:
    """Have a pipeline's networks use our operations, wherever they would use Thinc's plain ones."""
    ops = _QuickOps()
    for _, component in nlp.pipeline:
        if isinstance(model := getattr(component, "model", None), Model):
            for layer in model.walk():
                if type(layer.ops) is NumpyOps:
                    layer.ops = ops
