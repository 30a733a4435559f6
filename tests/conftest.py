import os
import subprocess
import sys

import pytest

from onhand import LocalModel, ModelError
from onhand.backends.loading import prepare
from onhand.weights import locate
from onhand.weights.embedding_model import locate_embedding_model
from tests.support.hub import FakeHub
from tests.support.serving import serving
from tests.support.sites import Site
from tests.support.tiny import write_folder, write_gguf


def pytest_addoption(parser):
    parser.addoption("--everything", action="store_true", help="need Chromium and strace, and get SmolLM2-1.7B")


@pytest.fixture(scope="session")
def prompted_model(request):
    if not request.config.getoption("--everything"):
        pytest.skip("needs --everything, which downloads 3.4 GB")
    return LocalModel("smollm2-1.7b")


@pytest.fixture(scope="session")
def real_path():
    """The default model, from the user's own library, so that it is downloaded only once."""
    path = locate()
    prepare(path, "onnx")
    return path


@pytest.fixture(scope="session")
def real_model(real_path):
    return LocalModel(real_path, backend="onnx")


@pytest.fixture(scope="session")
def tiny_path(tmp_path_factory):
    return write_gguf(tmp_path_factory.mktemp("tiny") / "tiny.gguf")


@pytest.fixture(scope="session")
def tiny_imported(tmp_path_factory):
    """The GGUF of a two-layer model that was imported from safetensors, and so runs on either back end."""
    folder = tmp_path_factory.mktemp("imported")
    write_folder(folder / "m", num_hidden_layers=2, max_position_embeddings=8192)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ONHAND_HOME", str(folder / "home"))
        return locate(folder / "m")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ONHAND_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub-cache"))
    monkeypatch.setenv("OLLAMA_MODELS", str(tmp_path / "ollama"))
    monkeypatch.setattr("onhand.weights.hub.fetch_files", _offline)
    return tmp_path / "home"


def _offline(*_):
    raise ModelError("This test has no embedding model.")


@pytest.fixture(scope="session")
def real_embedding_folder():
    return locate_embedding_model()


@pytest.fixture
def embedding_model(real_embedding_folder, home):
    """The embedding model, in this test's own home."""
    link = home.joinpath(*real_embedding_folder.parts[-2:])
    link.parent.mkdir(parents=True)
    link.symlink_to(real_embedding_folder)


@pytest.fixture
def installed(real_path, home):
    """The default model, in this test's own home."""
    link = home.joinpath(*real_path.parts[-5:])
    link.parent.mkdir(parents=True)
    link.symlink_to(real_path)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A Hub on loopback, which commands started from here on will use."""
    with FakeHub() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        yield server
        server.release.set()
        server.shutdown()


@pytest.fixture
def onhand():
    """Runs the command as a user would. `onhand.start` does not wait for it."""

    def start(*arguments, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        environment = os.environ | {"PYTHONUTF8": "1"}
        return subprocess.Popen(
            [sys.executable, "-m", "onhand", *map(str, arguments)], env=environment, **pipes | options
        )

    def run(*arguments, piped=b""):
        process = start(*arguments)
        out, err = process.communicate(piped, timeout=120)
        return subprocess.CompletedProcess(arguments, process.returncode, out.decode(), err.decode())

    run.start = start
    return run


@pytest.fixture
def site():
    with serving(app := Site()) as client:
        app.port, app.url = client.base_url.port, str(client.base_url).rstrip("/")
        yield app
