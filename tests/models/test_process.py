"""Forks, threads and exits, each in a script of its own."""

import os
import subprocess
import sys
import textwrap

import pytest

from tests.support.tiny import BACKENDS


@pytest.fixture(params=BACKENDS)
def script(request, real_path):
    def run(source):
        start = "from onhand import Agent, LocalModel\n"
        start += f"agent = Agent(LocalModel({str(real_path)!r}, backend={request.param!r}))\n"
        done = subprocess.run([sys.executable, "-c", start + textwrap.dedent(source)], capture_output=True, timeout=120)
        assert done.returncode == 0 and b"Traceback" not in done.stderr, done.stderr.decode()
        return done.stdout.decode()

    return run


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_uses_the_model_and_async_tools_while_its_parent_is_generating(script):
    printed = script("""
        import multiprocessing
        from onhand import ToolCall

        @agent.register_tool
        async def ping():
            return "pong"

        def work(country):
            answer = agent.generate(f"What is the capital of {country}?", temperature=0, max_tokens=12)
            return answer, agent.execute(ToolCall("1", "ping")).result

        work("Peru")
        stream = agent.stream("Tell me a long story.", tools=(), max_tokens=60)
        next(stream)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.map(work, ["France"]))
    """)
    assert "Paris" in printed and "pong" in printed


def test_a_thread_that_outlives_main_can_use_the_model(script):
    printed = script("""
        import threading

        def work():
            threading.main_thread().join()
            print(agent.generate("What is the capital of France?", temperature=0, max_tokens=12))

        threading.Thread(target=work).start()
    """)
    assert "Paris" in printed


@pytest.mark.parametrize("script", ["llama.cpp"], indirect=True)
def test_at_exit_an_open_stream_is_stopped_and_the_context_is_freed_before_the_model(script):
    printed = script("""
        import llama_cpp
        from onhand.backends.llama_cpp.runner import LlamaRunner

        def spy_on(name):
            free = getattr(llama_cpp, name)
            setattr(llama_cpp, name, lambda handle: (print(name), free(handle)))

        spy_on("llama_free")
        spy_on("llama_model_free")
        agent = Agent(LocalModel(agent.model.path, gpu_layers=0, drafts=False))
        evaluate = LlamaRunner.evaluate
        LlamaRunner.evaluate = lambda *arguments: (print("step"), evaluate(*arguments))[1]
        stream = agent.stream("Tell me a very long story.", temperature=0)
        next(stream)
    """).split()
    assert printed.count("step") < 50
    assert printed[-2:] == ["llama_free", "llama_model_free"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_and_its_parent_exit_cleanly_with_a_stream_open(script):
    printed = script("""
        import os

        stream = agent.stream("Tell me a very long story.", temperature=0)
        next(stream)
        if child := os.fork():
            print(os.waitpid(child, 0)[1])
    """)
    assert printed.split() == ["0"]
