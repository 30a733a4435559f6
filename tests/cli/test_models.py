import signal
import socket

import pytest

from onhand.cli import models
from onhand.weights import DEFAULT_MODEL, locate
from tests.support.tiny import write_folder, write_gguf


def assert_one_line(result, words):
    assert (result.returncode, result.stdout) == (1, "")
    assert len(result.stderr.splitlines()) == 1, result.stderr
    assert words in result.stderr


def test_safetensors_are_fetched_imported_listed_and_then_used_offline(onhand, hub, tmp_path, home):
    write_folder(tmp_path / "m")
    hub.add_folder("acme/tiny", tmp_path / "m")
    pulled = onhand("models", "pull", "acme/tiny")
    assert pulled.returncode == 0, pulled.stderr
    assert pulled.stderr.splitlines() == [
        "Downloading acme/tiny…",
        "Importing acme/tiny as Q8_0…",
        "Preparing the model for ONNX Runtime…",
    ]
    assert not list(home.rglob("*.safetensors"))

    hub.requests = 0
    assert onhand("models", "list").stdout.splitlines()[1].split() == ["acme/tiny:Q8_0", "0", "MB", "native"]
    assert onhand("models", "path", "acme/tiny").stdout.strip().endswith("tiny-Q8_0.gguf")
    assert onhand("ask", "Hi", "--model", "acme/tiny", "--no-tools", "--max-tokens", 3).returncode == 0
    assert hub.requests == 0

    assert onhand("models", "rm", "acme/tiny").returncode == 0
    assert not list(home.rglob("*.gguf"))
    assert_one_line(onhand("models", "rm", "acme/tiny"), "is not installed")


def test_one_quantisation_is_fetched_with_all_its_parts(onhand, hub, tiny_path):
    parts = [f"Q5_K_M/m-Q5_K_M-0000{n}-of-00002.gguf" for n in (1, 2)]
    names = ["m-F16.gguf", "m.Q4_K_M.gguf", "mmproj-m-Q4_K_M.gguf", *parts]
    hub.repos["acme/m-GGUF"] = dict.fromkeys(names, tiny_path.read_bytes())
    assert onhand("models", "path", "acme/m-GGUF").stdout.strip().endswith("m.Q4_K_M.gguf")
    assert onhand("models", "path", "acme/m-GGUF:q5_k_m").stdout.strip().endswith("00001-of-00002.gguf")
    assert hub.downloads == ["m.Q4_K_M.gguf", *parts]
    assert_one_line(onhand("models", "pull", "acme/m-GGUF:Q2_K"), "Choose from: F16, Q4_K_M, Q5_K_M")


@pytest.mark.parametrize(
    ("name", "right", "others"),
    [
        ("m-GGUF", "m-MXFP4.gguf", ["eagle3-m-Q8_0.gguf"]),
        ("m-GGUF", "m-UD-Q4_K_XL.gguf", ["mtp-m.gguf"]),
        ("m-GGUF:Q4_K_XL", "m-UD-Q4_K_XL.gguf", ["mtp-m.gguf"]),
        ("m-GGUF", "m-Q8_0.gguf", ["MTP/m-Q8_0-MTP.gguf"]),
        ("m-GGUF", "m-Q4_K_M.gguf", ["m-Q4_K_M-hip-optimized.gguf"]),
        ("m-GGUF", "m-UD-IQ4_XS.gguf", ["m-BF16.gguf", "m-UD-Q2_K_XL.gguf", "m-UD-Q8_K_XL.gguf"]),
        ("m-0.6B-GGUF", "m-Q8_0.gguf", ["m-Q4_K_M.gguf"]),
        ("m-30B-A1B-1M-GGUF", "m-Q4_K_M.gguf", ["m-Q8_0.gguf"]),
    ],
)
def test_the_right_file_of_a_repo_is_fetched_once(hub, tiny_path, onhand, name, right, others):
    hub.repos[f"acme/{name.partition(':')[0]}"] = dict.fromkeys([right, *others], tiny_path.read_bytes())
    assert onhand("models", "path", f"acme/{name}").stdout.strip().endswith(right)
    assert locate(f"acme/{name}").name == right
    assert hub.downloads == [right]


def test_another_architecture_is_refused_before_its_weights_are_fetched(onhand, hub, tmp_path):
    write_folder(tmp_path / "m", model_type="phi3")
    hub.add_folder("acme/other", tmp_path / "m")
    assert_one_line(onhand("models", "pull", "acme/other"), "library=gguf")
    assert hub.downloads == ["config.json"]
    assert_one_line(onhand("models", "pull", "acme/absent"), "nor a repo on the Hub")


def test_no_network_on_first_run(onhand, monkeypatch):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))  # ours, and not listening
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{silent.getsockname()[1]}")
        assert_one_line(onhand("ask", "Hi"), "could not be reached")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_download_installs_nothing_and_can_be_repeated(onhand, hub, tiny_path, home, how):
    hub.repos["acme/m"], hub.stall = {"m-Q8_0.gguf": tiny_path.read_bytes()}, "m-Q8_0.gguf"
    process = onhand.start("models", "pull", "acme/m")
    assert hub.stalled.wait(60)
    process.send_signal(how)
    lines = process.communicate(timeout=20)[1].decode().splitlines()
    assert lines[1:] == ["Interrupted."] * (how == signal.SIGINT)
    assert not list(home.glob("models/**/*.gguf"))
    hub.stall = None
    assert onhand("models", "pull", "acme/m").returncode == 0
    assert [it.read_bytes() for it in home.rglob("*.gguf")] == [tiny_path.read_bytes()]


@pytest.mark.parametrize(
    ("keep", "words"),
    [(None, "no model file"), (0, "not a GGUF"), (6, "cut short"), (2000, "cut short"), (-2000, "cut short")],
)
def test_a_missing_or_damaged_file(onhand, tiny_path, tmp_path, keep, words):
    file = tmp_path / "model.gguf"
    if keep is not None:
        file.write_bytes(tiny_path.read_bytes()[:keep])
    assert_one_line(onhand("ask", "Hi", "--model", file), words)


def test_a_base_model_cannot_be_given_tools(onhand, tmp_path):
    base = write_gguf(tmp_path / "base.gguf", template=None)
    assert "Tool support: none" in onhand("models", "pull", base).stdout
    assert_one_line(onhand("ask", "Hi", "--model", base), "base model")
    assert onhand("ask", "Hi", "--model", base, "--no-tools", "--max-tokens", 3).returncode == 0


@pytest.mark.parametrize("damage", [lambda it: it[:-2000], lambda it: it[:-2000] + bytes(2000), lambda it: b""])
def test_an_installed_model_that_is_damaged_is_fetched_again(onhand, hub, tiny_path, home, damage):
    hub.repos["acme/m"] = {"m-Q8_0.gguf": tiny_path.read_bytes()}
    onhand("models", "pull", "acme/m")
    [file] = home.rglob("*.gguf")
    file.write_bytes(damage(file.read_bytes()))
    asked = onhand("ask", "Hi", "--model", "acme/m", "--no-tools", "--max-tokens", 3)
    assert asked.returncode == 0 and "is damaged, so it is fetched again" in asked.stderr
    assert file.read_bytes() == tiny_path.read_bytes()


def test_a_damaged_record_of_checksums_is_written_again(onhand, hub, tiny_path, home):
    hub.repos["acme/m"] = {"m-Q8_0.gguf": tiny_path.read_bytes()}
    onhand("models", "pull", "acme/m")
    [record] = home.rglob("checksums.txt")
    before = record.read_bytes()
    record.write_bytes(before[:5])
    assert onhand("models", "path", "acme/m").returncode == 0
    assert record.read_bytes() == before and hub.downloads == ["m-Q8_0.gguf"]


def test_weights_that_give_no_numbers_are_called_damaged(onhand, tiny_path, tmp_path):
    (tmp_path / "m.gguf").write_bytes(tiny_path.read_bytes()[:-2000] + b"\xff" * 2000)
    assert_one_line(onhand("ask", "Hi", "--model", tmp_path / "m.gguf", "--no-tools"), "may be damaged")


def test_a_name_that_the_hub_forbids(onhand, hub):
    assert_one_line(onhand("models", "pull", "acme/a--b"), "Cannot download acme/a--b")


def test_recommendations_say_what_is_installed_measured_and_too_large(installed, monkeypatch, capfd):
    monkeypatch.setattr("onhand.backends.machine.free_memory", lambda: 3_500_000_000)
    models.recommend()
    rows = {line.split()[0]: " ".join(line.split()[1:]) for line in capfd.readouterr().out.splitlines()}
    assert rows[DEFAULT_MODEL].startswith("installed yes yes")
    assert rows["Qwen/Qwen3-1.7B"].startswith("4.1 GB yes no")
    assert rows["HuggingFaceTB/SmolLM3-3B"].startswith("6.2 GB needs")
