"""Names and addresses on the Hub, and the models that other programs keep."""

import json

import pytest

from onhand.weights.names import HubName, read_hub_name
from tests.support.tiny import write_folder


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("hf.co/acme/m:q8_0", HubName("acme/m", "Q8_0")),
        ("https://huggingface.co/acme/m/", HubName("acme/m")),
        ("https://huggingface.co/acme/m/tree/main?show=all", HubName("acme/m")),
        ("https://huggingface.co/acme/m/blob/main/Q4/m%2B1.gguf", HubName("acme/m", file="Q4/m+1.gguf")),
        ("https://hf.co/acme/m/resolve/main/m.gguf?download=true", HubName("acme/m", file="m.gguf")),
        ("acme/m/m.gguf", HubName("acme/m", file="m.gguf")),
        ("acme/m:m.gguf", HubName("acme/m", file="m.gguf")),
        ("https://huggingface.co/acme/m/blob/v2/m.gguf", None),
        ("https://example.org/acme/m", None),
        ("acme/m/../../m.gguf", None),
    ],
)
def test_names_on_the_hub(name, wanted):
    assert read_hub_name(name) == wanted


def test_a_file_that_is_named_is_kept_apart_from_the_usual_one(onhand, hub, tiny_path):
    usual, variant = "m-Q4_K_M.gguf", "m-Q4_K_M-hip.gguf"
    hub.repos["acme/m"] = dict.fromkeys([usual, variant], tiny_path.read_bytes())
    for _ in range(2):
        assert onhand("models", "path", f"hf.co/acme/m/blob/main/{variant}").stdout.strip().endswith(variant)
        assert onhand("models", "path", "hf.co/acme/m:Q4_K_M").stdout.strip().endswith(usual)
    assert hub.downloads == [variant, usual]
    assert f"It has: {usual}" in onhand("models", "pull", "acme/m/other.gguf").stderr


def test_a_mistyped_path_is_not_looked_for_on_the_hub(onhand, hub, tmp_path, monkeypatch):
    (tmp_path / "mine").mkdir()
    monkeypatch.chdir(tmp_path)
    assert "no model file" in onhand("models", "pull", "mine/secret/m.gguf").stderr
    assert hub.requests == 0


def put(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)


def test_other_programs_models_are_listed_and_used_in_place(onhand, hub, tiny_path, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    snapshot = tmp_path / "hub-cache/models--acme--cached/snapshots/abc"
    places = {
        "acme/cached": snapshot / "m-Q8_0.gguf",
        "acme/studio:q4_k_m": tmp_path / ".lmstudio/models/acme/studio/m-Q4_K_M.gguf",
        "tiny": tmp_path / "ollama/blobs/sha256-12ab",
    }
    for file in (*places.values(), snapshot / "m-F16-00001-of-00002.gguf"):
        put(file, tiny_path.read_bytes())
    manifests = tmp_path / "ollama/manifests/registry.ollama.ai/library"
    layer = {"mediaType": "application/vnd.ollama.image.model", "digest": "sha256:12ab"}
    put(manifests / "tiny/latest", json.dumps({"layers": [layer]}).encode())
    put(manifests / "broken/latest", b"{")
    neighbours = [sorted(file.parent.iterdir()) for file in places.values()]

    listed = [line.split()[0] for line in onhand("models", "list").stdout.splitlines()[1:]]
    assert listed == ["acme/cached:Q8_0", "acme/studio:Q4_K_M", "tiny:latest"]
    for name, file in places.items():
        assert onhand("models", "path", name).stdout.strip() == str(file)
        assert "leaves it alone" in onhand("models", "rm", name).stderr
    assert onhand("ask", "Hi", "--model", "tiny:latest", "--no-tools", "--max-tokens", 3).returncode == 0
    assert [sorted(file.parent.iterdir()) for file in places.values()] == neighbours
    assert hub.requests == 0


def test_safetensors_in_the_hubs_cache_are_imported_with_no_download(onhand, hub, tmp_path):
    write_folder(tmp_path / "hub-cache/models--acme--tiny/snapshots/abc")
    assert onhand("models", "path", "acme/tiny").stdout.strip().endswith("tiny-Q8_0.gguf")
    assert hub.requests == 0
