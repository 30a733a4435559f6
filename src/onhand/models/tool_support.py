"""How a model supports tools, from its file alone."""

from pathlib import Path

from onhand.errors import ModelError
from onhand.formats.detect import Support
from onhand.models.prompting import prompt_formats, support_of
from onhand.weights.gguf_file import GgufFile


def tool_support(path: Path) -> Support:
    """What `LocalModel.tool_support` would be, without loading the weights."""
    return support_of(prompt_formats(GgufFile(path).chat_template))


def tool_support_or_unreadable(path: Path) -> str:
    try:
        return tool_support(path)
    except ModelError:
        return "unreadable"
