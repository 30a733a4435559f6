import pytest

from onhand.backends.loading import shared_weights
from tests.support.tiny import WINDOW, write_gguf


@pytest.fixture(scope="module", params=["onnx", "llama", "gemma3", "mamba", "lfm2"])
def weights(request, tmp_path_factory, tiny_imported):
    """On llama.cpp there is a dense model, a sliding-window one, a recurrent one and a hybrid."""
    if request.param == "onnx":
        return shared_weights(tiny_imported, "onnx", threads=1).result()
    path = write_gguf(tmp_path_factory.mktemp("tiny") / "m.gguf", request.param)
    loaded = shared_weights(path, "llama.cpp", threads=1).result()
    assert loaded.recurrent == (request.param in ("mamba", "lfm2"))
    assert loaded.window == (WINDOW if request.param == "gemma3" else 0)
    return loaded
