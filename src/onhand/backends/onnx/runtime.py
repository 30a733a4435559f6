"""Import ONNX Runtime with its telemetry off, and start its sessions. Nothing else may import it."""

import os

# Without this it writes a device id and sends usage reports, from native code. It is read at the first import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime
from onnxruntime import InferenceSession, IOBinding, OrtValue, RunOptions

__all__ = ["VERSION", "IOBinding", "InferenceSession", "OrtValue", "RunOptions", "start_session"]

onnxruntime.disable_telemetry_events()  # for a program that had imported it already

VERSION: str = onnxruntime.__version__
_ONLY_FATAL_LOGS = 4
_SPIN_MICROSECONDS = 200
"""How long a thread with no work keeps its core. Much longer, and two processes slow each other badly."""


def start_session(graph: str | bytes, threads: int, optimise: bool = False) -> InferenceSession:
    """`graph` is a file's path, or its content."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = _ONLY_FATAL_LOGS
    if not optimise:  # onhand's own graphs are written as they should run, and this would only slow the start
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False  # it keeps a plan for each shape of batch, and few recur
    options.add_session_config_entry("session.intra_op.spin_duration_us", str(_SPIN_MICROSECONDS))
    return InferenceSession(graph, options, providers=["CPUExecutionProvider"], enable_fallback=0)
