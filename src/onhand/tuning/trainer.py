"""Train an adapter on packs, on a GPU if PyTorch has one, saving its progress as it goes."""

import ctypes
import math
import platform
import time
from collections.abc import Sequence
from pathlib import Path

import torch
from torch.nn import functional

from onhand.backends.machine import free_memory, usable_cores
from onhand.errors import TuningError
from onhand.tuning.network import Network, adapted_layers
from onhand.tuning.packs import Pack
from onhand.weights.adapters import Adapter
from onhand.weights.architecture import Architecture
from onhand.weights.gguf_file import GgufFile
from onhand.weights.progress import announce

_LEARNING_RATE = 1e-3
_WARM_UP_SHARE = 0.05
_GRADIENT_LIMIT = 1.0
_USUAL_WEIGHT = 250
"""About what the targets of a pack weigh together. Dividing by a constant keeps a small pack from counting as much."""
_REPORT_SECONDS = 30
_RUNTIME_BYTES = 500_000_000
"""What PyTorch and the optimiser take."""
_KEPT_BYTES = 2**31 - 1
_M_TRIM_THRESHOLD = -1
_M_MMAP_MAX = -4


def check_memory(file: GgufFile, packs: Sequence[Pack]) -> None:
    device = _device()
    number_bytes = _dtype(device).itemsize
    architecture = Architecture.of_gguf(file.settings)
    weights = sum(math.prod(tensor.shape) for tensor in file.tensors.values()) * number_bytes
    tokens = max((len(pack.tokens) for pack in packs), default=0)
    prefix = max((len(pack.prefix) for pack in packs), default=0)
    targets = max((len(pack.targets) for pack in packs), default=0)
    # For its gradients a layer keeps about twelve vectors of its width for each token, and four of the MLP's.
    # It also keeps each head's attention to the tokens before.
    kept_for_a_token = (12 * architecture.width + 4 * architecture.mlp_width) * number_bytes
    kept_for_a_token += architecture.heads * (prefix + tokens) * number_bytes
    logits = 4 * targets * architecture.vocabulary_size * torch.float32.itemsize
    needed = _RUNTIME_BYTES + weights + tokens * adapted_layers(architecture) * kept_for_a_token + logits
    is_cuda = device.type == "cuda"
    free = torch.cuda.mem_get_info(device)[0] if is_cuda else free_memory()
    if needed > free:
        raise TuningError(
            f"Training this model needs about {needed / 1e9:.1f} GB of {'GPU ' * is_cuda}memory, and "
            f"{free / 1e9:.1f} GB is free. Close other programs, or use a smaller model or shorter cases."
        )


def train(file: GgufFile, packs: Sequence[Pack], checkpoint: Path, learning_rate: float = _LEARNING_RATE) -> Adapter:
    """One step for each pack. If there is a checkpoint, training goes on from it."""
    check_memory(file, packs)
    torch.set_num_threads(usable_cores())
    torch.manual_seed(0)
    _reuse_freed_memory()
    device = _device()
    network = Network(file, device, _dtype(device))
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0, fused=True)
    first_step = 0
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location=device)
        network.load_state_dict(state["adapter"])
        optimiser.load_state_dict(state["optimiser"])
        first_step = state["steps"]
        announce(f"Going on after step {first_step} of {len(packs)}")
    else:
        announce(f"Training for {len(packs)} steps on the {'CPU' if device.type == 'cpu' else 'GPU'}")
    progress = _Progress(packs, first_step)
    for step in range(first_step, len(packs)):
        optimiser.param_groups[0]["lr"] = learning_rate * _schedule(step, len(packs))
        progress.add(_step(network, optimiser, packs[step]))
        if progress.is_report_due:
            state = {"adapter": network.state_dict(), "optimiser": optimiser.state_dict(), "steps": step + 1}
            torch.save(state, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            progress.report()
            _give_back_freed_memory()
    return network.adapter()


def _step(network: Network, optimiser: torch.optim.Optimizer, pack: Pack) -> float:
    """Returns the mean loss."""
    logits = network(pack)
    wanted = torch.tensor([token for _, token, _ in pack.targets], device=logits.device)
    weights = torch.tensor([weight for _, _, weight in pack.targets], device=logits.device)
    loss = functional.cross_entropy(logits, wanted, reduction="none") @ weights
    del logits
    torch.autograd.backward(loss / _USUAL_WEIGHT)
    torch.nn.utils.clip_grad_norm_(network.parameters(), _GRADIENT_LIMIT)
    optimiser.step()
    optimiser.zero_grad()
    return (loss / weights.sum()).item()


def _schedule(step: int, steps: int) -> float:
    """The share of the learning rate, which rises briefly and then falls to nothing."""
    rising = (step + 1) / math.ceil(steps * _WARM_UP_SHARE)
    return min(rising, 1 - step / steps)


def _reuse_freed_memory() -> None:
    """glibc hands each large tensor's pages back when it is freed. Fetching them again would take a third of a step."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, _KEPT_BYTES)


def _give_back_freed_memory() -> None:
    """Packs differ in size, so the gaps that they leave would add up to several times what a step needs."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def _dtype(device: torch.device) -> torch.dtype:
    """bfloat16 is much the faster where the hardware has it, and much the slower where it is emulated."""
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        capabilities = torch.cpu.get_capabilities()
        is_native = device.type == "cpu" and bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
    return torch.bfloat16 if is_native else torch.float32


class _Progress:
    def __init__(self, packs: Sequence[Pack], first_step: int) -> None:
        self._packs = packs
        self._first_step = first_step
        self._steps = first_step
        self._losses: list[float] = []
        self._started = time.monotonic()
        self._reported = self._started

    def add(self, loss: float) -> None:
        self._steps += 1
        self._losses.append(loss)

    @property
    def is_report_due(self) -> bool:
        is_at_an_end = self._steps in (self._first_step + 1, len(self._packs))
        return is_at_an_end or time.monotonic() - self._reported > _REPORT_SECONDS

    def report(self) -> None:
        self._reported = time.monotonic()
        done = sum(pack.work for pack in self._packs[self._first_step : self._steps])
        left = sum(pack.work for pack in self._packs[self._steps :])
        minutes = math.ceil((self._reported - self._started) / done * left / 60)
        loss = sum(self._losses) / len(self._losses)
        self._losses.clear()
        announce(f"Step {self._steps} of {len(self._packs)}, loss {loss:.3f}, about {minutes} min left")
