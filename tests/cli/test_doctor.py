import os

from onhand.backends.llama_cpp.build import unused_features


def test_a_new_machine_is_described_and_nothing_is_fetched(onhand, hub, home):
    done = onhand("doctor")
    assert (done.returncode, hub.requests) == (0, 0)
    assert all(
        words in done.stdout for words in ("onnxruntime", "llama-cpp-python", "GPU", str(home), "is not installed")
    )
    assert onhand("--version").stdout.split()[1] in done.stdout


def test_a_model_is_tried_and_damage_that_leaves_no_trace_is_found(onhand, hub, tiny_path, home):
    hub.repos["acme/m"] = {"m-Q8_0.gguf": tiny_path.read_bytes()}
    onhand("models", "pull", "acme/m")
    sound = onhand("doctor", "--model", "acme/m")
    assert sound.returncode == 0 and "native; the guards' probes are not fitted" in sound.stdout
    [file] = home.rglob("*.gguf")
    file.write_bytes(file.read_bytes()[:-4] + b"rust")
    os.utime(file, (0, 0))
    damaged = onhand("doctor", "--model", "acme/m")
    assert damaged.returncode == 1 and "onhand models rm acme/m:Q8_0" in damaged.stdout


def test_a_build_is_slow_if_it_leaves_out_what_the_processor_has():
    assert not unused_features("CPU : AVX = 1 | AVX2 = 1", ["X86_V2", "X86_V3"])
    [reason] = unused_features("CPU : SSE3 = 1 | AVX = 1", ["X86_V2", "X86_V3"])
    assert "AVX2" in reason
