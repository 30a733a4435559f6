"""The ONNX back end's own files and arithmetic, and when it is chosen."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from onhand import Agent, LocalModel, ModelError
from onhand.backends import choice
from onhand.backends.onnx.graph import Graph
from onhand.backends.onnx.model_files import FOLDER
from onhand.backends.onnx.quantisation import quantise
from onhand.backends.onnx.runtime import start_session
from onhand.weights import locate
from tests.support.tiny import write_folder

STRACE = shutil.which("strace")


@pytest.fixture
def folder(tmp_path):
    write_folder(tmp_path / "m")
    return tmp_path / "m"


@pytest.fixture
def without_llama_cpp(monkeypatch):
    monkeypatch.setattr(choice, "has_llama_cpp", lambda: False)


def test_no_kernel_overflows_on_the_largest_inputs():
    rows = np.random.default_rng(0).standard_cauchy((512, 256)).astype(np.float32)
    integers = quantise(rows).integers.astype(int)
    assert np.abs(integers[:, 0::2] + integers[:, 1::2]).max() * 255 <= 2**15 - 1 < np.abs(integers).max() * 255 * 2
    graph = Graph()
    matrix, one = graph.constant("matrix", integers.T.astype(np.int8)), graph.constant("one", np.array(1, np.float32))
    graph.output(graph.add("MatMulIntegerToFloat", graph.input("inputs", np.uint8), matrix, one, one))
    [products] = start_session(graph.serialised(), 1).run(None, {"inputs": np.full((8, 256), 255, np.uint8)})
    assert (products == integers.sum(axis=1) * 255).all()


def test_an_imported_model_runs_on_onnx_and_a_gguf_file_on_llama_cpp(folder, tiny_path):
    assert LocalModel(folder).backend == "onnx"
    assert LocalModel(folder, backend="llama.cpp").backend == "llama.cpp"
    assert LocalModel(locate(folder)).backend == LocalModel(tiny_path).backend == "llama.cpp"
    with pytest.raises(ModelError, match="only models that onhand has imported"):
        LocalModel(tiny_path, backend="onnx")
    with pytest.raises(ModelError, match=r"must be 'onnx' or 'llama\.cpp', not 'cuda'"):
        LocalModel(folder, backend="cuda")


def test_a_build_with_a_gpu_is_preferred_unless_no_layer_may_use_it(folder, monkeypatch):
    monkeypatch.setattr(choice, "_has_gpu_build", lambda: True)
    assert LocalModel(folder).backend == "llama.cpp"
    assert LocalModel(folder, gpu_layers=0).backend == "onnx"


def test_without_llama_cpp_a_gguf_names_the_command_and_an_import_still_runs(folder, tiny_path, without_llama_cpp):
    with pytest.raises(ModelError, match=r"-m pip install llama-cpp-python==0\.3\.38"):
        LocalModel(tiny_path)
    assert LocalModel(locate(folder)).backend == "onnx"


def test_a_model_installed_without_the_onnx_files_gets_them_from_its_gguf(folder, without_llama_cpp):
    """This is how version 0.1.0 left a model."""
    path = locate(folder)
    shutil.rmtree(folder)
    assert sorted(file.suffix for file in path.parent.iterdir()) == [".gguf", ".txt"]
    assert Agent("/".join(path.parts[-4:-2])).generate("Hi", max_tokens=3, temperature=0)


@pytest.mark.parametrize("name", ["graph.onnx", "matrices.bin", "tokenizer.json", "description.json", "checksums.txt"])
def test_a_damaged_file_is_made_again(folder, onhand, name):
    ask = ("ask", "Hi", "--model", folder, "--no-tools", "--max-tokens", 5, "--temperature", 0)
    sound = onhand(*ask)
    file = locate(folder).parent / FOLDER / name
    file.write_bytes(file.read_bytes()[:-10])
    again = onhand(*ask)
    assert (again.returncode, again.stdout) == (0, sound.stdout) and "Preparing" in again.stderr


def test_doctor_says_which_back_end_runs_and_why(folder, onhand):
    assert "onnx, because it is the faster on a CPU" in onhand("doctor", "--model", folder).stdout
    assert "llama.cpp, because it was asked for" in onhand("doctor", "--model", folder, "--backend", "llama.cpp").stdout


def test_a_conversation_opens_no_connection_and_writes_nothing_outside_its_home(installed, tmp_path, request):
    """Native code does not use Python's sockets, so this watches the system calls."""
    if not STRACE and not request.config.getoption("--everything"):
        pytest.skip("needs strace")
    user, log = tmp_path / "user", tmp_path / "calls.log"
    user.mkdir()
    environment = {"HOME": str(user), "TMPDIR": str(user), "ONHAND_HOME": os.environ["ONHAND_HOME"]}
    watch = [STRACE, "-f", "--seccomp-bpf", "-o", log, "-e", "trace=socket,connect,sendto,sendmsg,openat"]
    command = [sys.executable, "-B", "-m", "onhand", "ask", "What is 23% of 890?"]
    done = subprocess.run([*watch, *command], env=environment, input=b"", capture_output=True, timeout=120)
    assert b"204.7" in done.stdout, done.stderr
    calls = log.read_text().splitlines()
    assert any("graph.onnx" in call for call in calls)
    assert not [call for call in calls if "AF_INET" in call or "connect(" in call]
    assert not [call for call in calls if "O_CREAT" in call and os.environ["ONHAND_HOME"] not in call]
    assert not list(user.iterdir())
