"""The classes of what functions return, under the names that pickles know them by."""

from .diagnostics.copy_trace import Copy, CopyTrace
from .diagnostics.pass_trace import Pass, PassTrace
from .diagnostics.placement import Placement
from .diagnostics.report import Report
from .linalg import QR, Decomposition, Eigenpairs, LeastSquares
from .ops.order.counting import Histogram
from .ops.pointwise.parts import MantissaAndExponent
from .ops.reduce.extrema import MinAndMax
from .ops.reduce.reduction import ValuesAndIndices
from .support.naming import name_exports
from .support.tracing import Origin
from .tf.variable import VariablePart

__all__ = [
    "QR", "Copy", "CopyTrace", "Decomposition", "Eigenpairs", "Histogram", "LeastSquares", "MantissaAndExponent",
    "MinAndMax", "Origin", "Pass", "PassTrace", "Placement", "Report", "ValuesAndIndices", "VariablePart",
]  # fmt: skip

name_exports(globals(), __all__)
