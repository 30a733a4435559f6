"""llama.cpp, for any GGUF and for GPUs. It needs the extra `gguf`."""
