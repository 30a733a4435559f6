"""Each imported family, and PEFT's adapters, compute what those libraries do."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from onhand.backends.base import Part
from onhand.backends.loading import shared_weights
from onhand.tuning.packs import ROOT, Pack
from onhand.weights import locate
from onhand.weights.adapters import adaptable
from tests.support.reference import ADAPTED, SETTINGS, TOKENS
from tests.support.tiny import BACKENDS, write_folder

LIBRARIES = Path(sys.prefix, "reference")
"""`.ci/run` installs them here."""


@pytest.fixture(scope="module")
def models(tmp_path_factory, request):
    if not request.config.getoption("--everything"):
        pytest.skip("needs --everything, and the libraries that .ci/run installs")
    folder = tmp_path_factory.mktemp("reference")
    environment = os.environ | {"PYTHONPATH": str(LIBRARIES), "HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    subprocess.run([sys.executable, "-m", "tests.support.reference", folder], env=environment, check=True)
    write_folder(folder / "llama")
    for kind in SETTINGS:
        for name in ("tokenizer.json", "tokenizer_config.json"):
            shutil.copy(folder / "llama" / name, folder / kind)
    return folder


def error(logits, expected):
    """As a share of how much the logits vary."""
    return np.abs(logits - expected).mean() / expected.std()


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("name", [*SETTINGS, *(f"{kind}-adapter" for kind in ADAPTED)])
def test_a_back_end_gives_the_same_logits(models, name, backend):
    runner = shared_weights(locate(models / name), backend).result().new_runner()
    runner.evaluate([Part(1, TOKENS[::-1]), Part(0, TOKENS[:25])])
    logits = np.array(runner.evaluate([Part(0, TOKENS[25:], range(len(TOKENS) - 25))]))
    assert error(logits, np.load(models / f"{name}.npy")[25:]) < 0.1


@pytest.mark.parametrize("name", SETTINGS)
def test_the_trainer_gives_the_same_logits(models, name):
    import torch

    from onhand.tuning.network import Network

    places = range(len(TOKENS) - 25)
    pack = Pack(TOKENS[:25], TOKENS[25:], [ROOT, *places[:-1]], [(place, 0, 1.0) for place in places])
    logits = Network(adaptable(locate(models / name)), torch.device("cpu"), torch.float32)(pack).detach().numpy()
    assert error(logits, np.load(models / f"{name}.npy")[25:]) < 0.05
