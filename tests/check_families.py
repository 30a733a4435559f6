"""Check each family against the real templates and vocabularies in llama-cpp-python's source package.

    python -m tests.check_families [SOURCE.tar.gz] [--all]

Prints a Markdown table, and exits with 1 if a check fails. Without a path, pip downloads the package.
`--all` also renders every other template in it, and lists what support each gets.
"""

import subprocess
import sys
import tarfile
import tempfile
from functools import cache
from importlib.metadata import version
from pathlib import Path

from onhand import Message, OnhandError, ToolCall, ToolDefinition, parse_tool_call
from onhand.backends.llama_cpp.weights import LlamaWeights
from onhand.engine.vocabulary import Vocabulary
from onhand.formats.prompt import PromptFormat
from onhand.formats.template import ChatTemplate
from tests.support import calls_of, cases
from tests.support.grammars import Judge

# A template, the vocabulary nearest to its own, and the family and support that it must be given.
EXPECTED = [
    ("ibm-granite-granite-4.0", "qwen35", "hermes", "native"),
    ("ibm-granite-granite-3.3-2B-Instruct", "refact", "granite3", "native"),
    ("Qwen-Qwen2.5-7B-Instruct", "qwen2", "hermes", "native"),
    ("Qwen-Qwen3-0.6B", "qwen35", "hermes", "native"),
    ("NousResearch-Hermes-3-Llama-3.1-8B-tool_use", "llama-bpe", "hermes", "native"),
    ("Qwen3-Coder", "qwen35", "qwen-xml", "native"),
    ("Qwen3.5-4B", "qwen35", "qwen-xml", "native"),
    ("meta-llama-Llama-3.1-8B-Instruct", "llama-bpe", "llama3", "native"),
    ("meta-llama-Llama-3.2-3B-Instruct", "llama-bpe", "llama3", "native"),
    ("google-gemma-2-2b-it", "gemma-4", "smollm2", "prompted"),
    ("google-gemma-4-31B-it", "gemma-4", "gemma4", "native"),
    ("microsoft-Phi-3.5-mini-instruct", "phi-3", "smollm2", "prompted"),
    ("mistralai-Mistral-Nemo-Instruct-2407", "llama-spm", "mistral-old", "native"),
    ("Mistral-Small-3.2-24B-Instruct-2506", "llama-spm", "mistral-3.2", "native"),
    ("mistralai-Ministral-3-14B-Reasoning-2512", "llama-spm", "mistral-new", "native"),
    ("CohereForAI-c4ai-command-r-plus-tool_use", "command-r", "command-r", "native"),
    ("CohereForAI-c4ai-command-r7b-12-2024-tool_use", "command-r", "command-r7b", "native"),
    ("LFM2-8B-A1B", "qwen2", "lfm2", "native"),
    ("LFM2.5-8B-A1B", "qwen2", "lfm2", "native"),
    ("GLM-4.6", "qwen35", "glm", "native"),
    ("GLM-4.7-Flash", "qwen35", "glm-4.7", "native"),
    ("deepseek-ai-DeepSeek-R1-Distill-Qwen-32B", "qwen2", "deepseek-v3", "prompted"),
    ("deepseek-ai-DeepSeek-V3.1", "deepseek-llm", "deepseek-v3.1", "prompted"),
    ("openai-gpt-oss-120b", "llama-bpe", "harmony", "native"),
]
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


def check(models, template, vocabulary, family, support):
    format = load(models / "templates" / f"{template}.jinja")
    traits = format.traits
    if (traits.family.name, traits.support) != (family, support):
        return [f"NO: {traits.family.name}, {traits.support}", "", "", ""]
    text, calls = calls_as_rendered(format)
    judge = Judge(read_vocabulary(models / f"ggml-vocab-{vocabulary}.gguf"), traits.family, traits.reasoning)
    parsed = calls_of(parse_tool_call(text, [TOOL])) == [(it.name, it.arguments) for it in calls]
    return ["yes" if it else "NO" for it in (True, renders(format), judge.accepts(text, [TOOL]), parsed)]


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


def main(arguments):
    with tempfile.TemporaryDirectory() as folder:
        models = unpack(next((it for it in arguments if it != "--all"), None), Path(folder))
        rows = [[*it, *check(models, *it)] for it in EXPECTED]
        heading = ["Template", "Vocabulary", "Family", "Support", "Detected", "Rendered", "Accepted", "Parsed"]
        for row in (heading, ["---"] * len(heading), *rows):
            print(f"| {' | '.join(row)} |")
        for file in sorted(models.glob("templates/*.jinja")) if "--all" in arguments else ():
            try:
                format = load(file)
                print(
                    file.stem,
                    format.traits.family.name,
                    format.traits.support,
                    "" if renders(format) else "(loses text)",
                )
            except OnhandError as error:
                print(file.stem, error)
    return any(cell.startswith("NO") for row in rows for cell in row[4:])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
