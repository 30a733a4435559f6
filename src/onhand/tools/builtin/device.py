"""Battery, memory and storage."""

import platform
from contextlib import suppress
from pathlib import Path
from typing import Literal


def get_device_info(info_type: Literal["battery", "memory", "storage", "all"] = "all") -> str:
    """Get this device's battery level, memory (RAM) or storage (disk space).

    Args:
        info_type: What to report
    """
    sections = {"memory": _memory, "storage": _storage, "battery": _battery}
    if info_type != "all":
        return sections[info_type]()
    return "\n\n".join(section() for section in (*sections.values(), _identity))


def _sizes(title: str, **sizes: int) -> str:
    return "\n".join([f"{title}:", *(f"  {name}: {size / 2**30:.1f} GB" for name, size in sizes.items())])


def _memory() -> str:
    import psutil

    memory = psutil.virtual_memory()
    return _sizes("Memory", Total=memory.total, Used=memory.total - memory.available, Available=memory.available)


def _storage() -> str:
    import psutil

    home = Path.home()
    disk = psutil.disk_usage(str(home) if home.exists() else home.anchor)
    # Space that the system keeps for itself counts as used, so that the figures add up.
    return _sizes("Storage", Total=disk.total, Used=disk.total - disk.free, Free=disk.free)


def _battery() -> str:
    import psutil

    battery = None
    with suppress(OSError):
        battery = psutil.sensors_battery()
    if battery is None:
        return "Battery: none (this device has no battery)"
    plugged = " (charging)" if battery.percent < 100 else " (plugged in)"
    state = {True: plugged, False: " (not charging)", None: ""}[battery.power_plugged]
    return f"Battery: {battery.percent:.0f}%{state}"


def _identity() -> str:
    product = ""
    with suppress(OSError):
        product = Path("/sys/class/dmi/id/product_name").read_text().strip()
    system = f"macOS {mac}" if (mac := platform.mac_ver()[0]) else f"{platform.system()} {platform.release()}"
    return f"Device: {product or f'{platform.machine()} computer'}\nOS: {system}"
