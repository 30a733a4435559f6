"""Models as Ollama describes them. None is loaded to describe it."""

import hashlib
import math
from datetime import UTC, datetime
from pathlib import Path

from onhand.server.served import Served
from onhand.server.wires import Json
from onhand.weights.gguf_file import GgufFile
from onhand.weights.quants import quant_of

_NEVER = "2999-01-01T00:00:00Z"


def listed(served: Served) -> list[Json]:
    return [_entry(name, path) for name, path in served.files().items()]


def running(served: Served) -> Json:
    entry = _entry(served.name, served.file_of(served.name))
    context = getattr(served.model, "context_size", None)
    return entry | {"expires_at": _NEVER, "size_vram": 0, "context_length": context}


def shown(served: Served, name: str) -> Json:
    from onhand.models.prompting import prompt_formats

    path = served.file_of(name)
    entry = _entry(name, path)
    details, capabilities, facts, template = entry["details"], ["completion", "tools"], {}, ""
    if path:
        file = GgufFile(path)
        parameters = sum(math.prod(tensor.shape) for tensor in file.tensors.values())
        family = file.settings.get("general.architecture", "")
        facts = {key: value for key, value in file.settings.items() if key.startswith(f"{family}.")}
        facts |= {"general.architecture": family, "general.parameter_count": parameters}
        details |= {"family": family, "families": [family], "parameter_size": f"{parameters / 1e9:.2g}B"}
        template = file.chat_template() or ""
        formats = prompt_formats(file.chat_template)
        if not formats:
            capabilities.remove("tools")
        elif formats[0].traits.reasoning:
            capabilities.append("thinking")
    description = {"details": details, "model_info": facts, "capabilities": capabilities, "template": template}
    return description | {"modified_at": entry["modified_at"], "modelfile": "", "parameters": ""}


def _entry(name: str, path: Path | None) -> Json:
    """A remote model has no file."""
    size, modified = (path.stat().st_size, path.stat().st_mtime) if path else (0, 0)
    quant = quant_of(path.name) if path else ""
    return {
        "name": name,
        "model": name,
        "modified_at": datetime.fromtimestamp(modified, UTC).isoformat(),
        "size": size,
        "digest": hashlib.sha256(ascii((name, size, modified)).encode()).hexdigest(),
        "details": {"format": "gguf", "family": "", "families": [], "parameter_size": "", "quantization_level": quant},
    }
