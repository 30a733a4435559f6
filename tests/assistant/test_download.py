import threading
from concurrent.futures import wait

from onhand import weights
from onhand.assistant.download import download
from onhand.workers import on_thread


def test_cancelling_a_stalled_download_ends_it_and_leaves_no_part_of_the_file(hub, tiny_path, home):
    hub.repos["acme/small"] = {"small-Q8_0.gguf": tiny_path.read_bytes()}
    hub.stall = "small-Q8_0.gguf"
    steps, cancel = [], threading.Event()
    downloading = on_thread(lambda: download("acme/small", lambda step, _: steps.append(step), cancel))
    assert hub.stalled.wait(60)
    while not list(home.rglob("*.incomplete")):
        assert not wait([downloading], 0.01).done
    cancel.set()
    downloading.result(60)
    assert steps[0] == "Downloading acme/small:Q8_0"
    assert weights.installed() == []
    assert list(home.rglob("*.incomplete")) == []
