import pytest

from run import asks_for_gguf


@pytest.mark.parametrize(
    ("command", "needs_llama_cpp"),
    [
        ("ask What is a gguf", False),
        ("ask Hi --model smollm2-1.7b", False),
        ("ask Hi -m ibm-granite/granite-4.0-350m:Q8_0", False),
        ("ask Hi --model m.gguf --backend onnx", False),
        ("ask Hi --model llama3:8b --base-url http://localhost:1/v1", False),
        ("ask Hi --model=m.gguf", True),
        ("serve -m org/model-GGUF", True),
        ("models pull org/model:Q4_K_M", True),
        ("chat --backend llama.cpp", True),
    ],
)
def test_llama_cpp_is_installed_only_for_a_command_that_needs_it(command, needs_llama_cpp):
    assert asks_for_gguf(command.split()) == needs_llama_cpp
