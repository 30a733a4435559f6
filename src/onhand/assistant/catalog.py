"""A few models that call tools well and are openly licensed, and whether each suits this machine."""

from dataclasses import dataclass

from onhand.weights import DEFAULT_MODEL, find_installed


@dataclass(frozen=True)
class Recommendation:
    """All of these are under the Apache 2.0 licence."""

    name: str
    download_gigabytes: float
    memory_gigabytes: float
    """In a short conversation. For a model that has not been measured, it is estimated from the size."""
    note: str
    is_measured: bool = False

    @property
    def obstacle(self) -> str:
        """Why it would not run here now, or nothing if it would."""
        from onhand.backends.choice import has_llama_cpp
        from onhand.backends.machine import free_memory

        if self.memory_gigabytes * 1e9 > free_memory():
            return f"needs {self.memory_gigabytes:g} GB of free memory"
        if "GGUF" in self.name and not has_llama_cpp():
            return "needs the extra gguf"
        return ""

    @property
    def is_installed(self) -> bool:
        return find_installed(self.name) is not None


CATALOG = (
    Recommendation(DEFAULT_MODEL, 0.7, 1, "The fastest, and the default.", is_measured=True),
    Recommendation("ibm-granite/granite-4.0-1b", 3.3, 3, "A larger one of the default's family."),
    Recommendation("Qwen/Qwen3-1.7B", 4.1, 3, "Can reason before it answers."),
    Recommendation("HuggingFaceTB/SmolLM3-3B", 6.2, 4.5, "Can reason before it answers.", is_measured=True),
    Recommendation("Qwen/Qwen3-4B-GGUF:Q4_K_M", 2.5, 4, "Can reason before it answers."),
    Recommendation("Qwen/Qwen3-8B-GGUF:Q4_K_M", 5.0, 6.5, "Best with a GPU."),
    Recommendation("ggml-org/gpt-oss-20b-GGUF", 12.1, 14, "Always reasons. Best with a GPU."),
)
