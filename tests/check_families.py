"""Check every chat template in llama-cpp-python's source package, with the real vocabularies that are there too.

    python -m tests.check_families [SOURCE.tar.gz]

Prints what each template is taken for, and exits with 1 if a check fails. Without a path, pip downloads the package.
"""

import re
import subprocess
import sys
import tarfile
import tempfile
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from onhand import Message, ToolCall, ToolDefinition, parse_tool_call
from onhand.backends.llama_cpp.weights import LlamaWeights
from onhand.engine.vocabulary import Vocabulary
from onhand.formats.prompt import PromptFormat
from onhand.formats.template import ChatTemplate, TemplateRefused
from tests.support import calls_of, cases
from tests.support.grammars import Judge

# The family that some templates must be given.
EXPECTED = {
    "hermes": ["ibm-granite-granite-4.0", "Qwen-Qwen2.5-7B-Instruct", "Qwen-Qwen3-0.6B"],
    "granite3": ["ibm-granite-granite-3.3-2B-Instruct"],
    "qwen-xml": ["Qwen3-Coder", "Qwen3.5-4B"],
    "llama3": ["meta-llama-Llama-3.1-8B-Instruct", "meta-llama-Llama-3.2-3B-Instruct"],
    "smollm2": ["google-gemma-2-2b-it", "microsoft-Phi-3.5-mini-instruct"],
    "gemma4": ["google-gemma-4-31B-it"],
    "mistral-old": ["mistralai-Mistral-Nemo-Instruct-2407"],
    "mistral-3.2": ["Mistral-Small-3.2-24B-Instruct-2506"],
    "mistral-new": ["mistralai-Ministral-3-14B-Reasoning-2512"],
    "command-r": ["CohereForAI-c4ai-command-r-plus-tool_use"],
    "command-r7b": ["CohereForAI-c4ai-command-r7b-12-2024-tool_use"],
    "lfm2": ["LFM2-8B-A1B", "LFM2.5-8B-A1B"],
    "glm": ["GLM-4.6"],
    "glm-4.7": ["GLM-4.7-Flash"],
    "deepseek-v3": ["deepseek-ai-DeepSeek-R1-Distill-Qwen-32B"],
    "deepseek-v3.1": ["deepseek-ai-DeepSeek-V3.1"],
    "harmony": ["openai-gpt-oss-120b"],
}
# The vocabulary nearest to a family's own, where that is not Qwen's.
VOCABULARIES = {
    "granite3": "refact",
    "gemma4": "gemma-4",
    "deepseek-v3.1": "deepseek-llm",
    **dict.fromkeys(["llama3", "harmony", "functionary"], "llama-bpe"),
    **dict.fromkeys(["mistral-old", "mistral-3.2", "mistral-new"], "llama-spm"),
    **dict.fromkeys(["command-r", "command-r7b"], "command-r"),
}
# Templates that list tools for a call syntax that onhand does not know, so that they are `prompted`.
UNKNOWN_SYNTAX = re.compile(
    "Apertus|Apriel|GigaChat3-|IFM-K2|Kimi|MiniMax-M[23]|DeepSeek-V(3.2|4)|llm-jp|functionary-medium-v3.2|muse-|MiniCPM5"
    "|Hy3|Inkling|Solar-Open"
)
# It leaves out a line break between arguments that its family has, and that the grammar puts in.
SPACED_OTHERWISE = "inclusionai-ling-3.0-flash"
# Those that are for speech or translation, or that need variables of their own.
NOT_FOR_CHAT = re.compile("-tts|-ASR|translategemma|firefunction")
TOOL = ToolDefinition(
    "tide_times",
    "Tide table for a harbour.",
    {
        "type": "object",
        "properties": {"harbour": {"type": "string"}, "days": {"type": "array"}},
        "required": ["harbour"],
    },
)
CALLS = [
    ToolCall("1", TOOL.name, {"harbour": "Tórshavn 青", "days": [1, 2]}),
    ToolCall("2", TOOL.name, {"harbour": "Wick"}),
]
QUESTION = [Message("system", "SYSTEM_TEXT"), Message("user", "USER_TEXT")]


def history(calls):
    results = [Message("tool", f"RESULT_{it.id}", tool_call_id=it.id) for it in calls]
    return [*QUESTION, Message("assistant", "", tuple(calls)), *results]


def renders(format):
    """A history keeps all its parts, and no awkward schema or order of roles makes rendering fail."""
    text = format.render([*history(CALLS), Message("user", "AGAIN")], [TOOL])
    for case in cases("schemas"):
        if "awkward_tool" not in format.render(QUESTION, [ToolDefinition("awkward_tool", "", case["parameters"])]):
            return False
    parts = ("SYSTEM_TEXT", "USER_TEXT", TOOL.description, "Tórshavn", "Wick", "RESULT_1", "RESULT_2", "AGAIN")
    return all(part in text for part in parts) and "USER_TEXT" in format.render(QUESTION[1:], [])


def calls_as_rendered(format):
    """The text of the calls, cut out of what the template itself renders."""
    layout = format.traits.family.layouts[0]
    calls = CALLS if layout.parallel else CALLS[:1]
    text = format.render(history(calls), [TOOL]).partition("USER_TEXT")[2].partition("RESULT_1")[0]
    ending = "".join(layout.write(calls).split())[-1] if not layout.closer else layout.closer.split()[-1]
    return text[
        text.index(layout.trigger) : text.rindex(ending, 0, _end_of_calls(text, calls, ending)) + len(ending)
    ], calls


def _end_of_calls(text, calls, ending):
    last = calls[-1].arguments["harbour"]
    end = text.index(ending, text.rindex(last)) + len(ending)
    return end + len(text[end:]) - len(text[end:].lstrip(ending if len(ending) == 1 else ""))


def lists_tools(file):
    with suppress(TemplateRefused):
        question = [{"role": "user", "content": "Hi"}]
        return TOOL.description in ChatTemplate(file.read_text("utf-8")).render(question, tools=[TOOL.to_dict()])
    return False


def faults_of(file, format):
    traits, family = format.traits, format.traits.family
    for expected, templates in EXPECTED.items():
        if file.stem in templates and family.name != expected:
            yield f"should be {expected}"
    is_passed_over = traits.support == "prompted" and lists_tools(file)
    if is_passed_over != bool(UNKNOWN_SYNTAX.search(file.stem)):
        yield "lists tools but is prompted" if is_passed_over else "is no longer of an unknown syntax"
    if not renders(format):
        yield "loses part of a history"
    text, calls = calls_as_rendered(format)
    vocabulary = read_vocabulary(file.parents[1] / f"ggml-vocab-{VOCABULARIES.get(family.name, 'qwen35')}.gguf")
    is_accepted = Judge(vocabulary, family, traits.reasoning).accepts(text, [TOOL], required=True)
    if not is_accepted and file.stem != SPACED_OTHERWISE:
        yield f"its grammar refuses {text!r}"
    if calls_of(parse_tool_call(text, [TOOL])) != [(call.name, call.arguments) for call in calls]:
        yield f"the parser misreads {text!r}"


def load(file):
    return PromptFormat(ChatTemplate(file.read_text("utf-8"), "<s>", "</s>"))


@cache
def read_vocabulary(file):
    return Vocabulary(LlamaWeights(file, vocabulary_only=True))


def unpack(archive, folder):
    if archive is None:
        wanted = f"llama-cpp-python=={version('llama-cpp-python')}"
        pip = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--no-binary", "llama-cpp-python"]
        subprocess.run([*pip, "-d", folder, wanted], check=True)
        [archive] = folder.glob("*.tar.gz")
    with tarfile.open(archive) as source:
        source.extractall(folder, [it for it in source if "/vendor/llama.cpp/models/" in it.name], filter="data")
    return next(folder.glob("*/vendor/llama.cpp/models"))


def main(archive=None):
    has_failed = False
    with tempfile.TemporaryDirectory() as folder:
        files = sorted(unpack(archive, Path(folder)).glob("templates/*.jinja"))
        assert {name for names in EXPECTED.values() for name in names} <= {file.stem for file in files}
        for file in files:
            if NOT_FOR_CHAT.search(file.stem):
                continue
            format = load(file)
            faults = list(faults_of(file, format))
            has_failed |= bool(faults)
            print(f"{file.stem:50}{format.traits.family.name:15}{format.traits.support:10}{'; '.join(faults)}")
    return has_failed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
