# The parts of llama-cpp-python that onhand does not use. They take over half of its compile. See docs/install.md.
set(LLAVA_BUILD OFF)
set(LLAMA_BUILD_COMMON OFF)
