import asyncio
import contextvars
import threading

import pytest

from onhand import Agent, tool
from onhand.testing import ScriptedModel, call

request_id = contextvars.ContextVar("request_id")


def test_async_forms_run_coroutines_on_the_callers_loop_and_sync_tools_off_it():
    async def main():
        loop = asyncio.get_running_loop()
        request_id.set(7)

        @tool(confirm=True)
        async def where() -> list:
            return [asyncio.get_running_loop() is loop, request_id.get()]

        def blocking() -> list:
            return [threading.current_thread() is threading.main_thread(), request_id.get()]

        async def approve(_):
            return asyncio.get_running_loop() is loop

        model = ScriptedModel([[call("where"), call("blocking")], "Done.", "Plain.", call("where"), "Again."])
        agent = Agent(model, [where, blocking], approve=approve)
        result = await agent.agenerate_with_tools("Go")
        assert [it.result for it in result.tool_results] == [[True, 7], [False, 7]]
        assert await agent.agenerate("Hi") == "Plain."
        paused = await agent.agenerate_with_tools("Go", auto_execute=False)
        done = await agent.aresume(paused, [await agent.aexecute(paused.tool_calls[0])])
        assert (done.text, done.tool_results[0].result) == ("Again.", [True, 7])

    asyncio.run(main())


@pytest.mark.parametrize("use_async", [False, True])
def test_async_calls_overlap_and_keep_their_order(use_async):
    second_ran = asyncio.Event()

    @tool(timeout=5)
    async def first() -> str:
        await second_ran.wait()
        return "first"

    async def second() -> str:
        second_ran.set()
        return "second"

    agent = Agent(ScriptedModel([[call("first"), call("second")], "Done."]), [first, second])
    result = asyncio.run(agent.agenerate_with_tools("Go")) if use_async else agent.generate_with_tools("Go")
    assert [it.result for it in result.tool_results] == ["first", "second"]


def test_the_sync_api_works_inside_a_running_loop():
    async def ping() -> str:
        return "pong"

    async def main():
        return Agent(ScriptedModel([call("ping"), "Done."]), [ping]).generate_with_tools("Go")

    assert asyncio.run(main()).tool_results[0].result == "pong"


def test_cancelling_the_task_cancels_the_tool():
    async def main():
        started, cancelled = asyncio.Event(), asyncio.Event()

        async def hang() -> None:
            started.set()
            try:
                await asyncio.Event().wait()
            finally:
                cancelled.set()

        model = ScriptedModel([call("hang"), "Never."])
        task = asyncio.create_task(Agent(model, [hang]).agenerate_with_tools("Go"))
        await started.wait()
        task.cancel()
        await asyncio.wait_for(cancelled.wait(), 10)
        assert task.cancelled()
        assert len(model.requests) == 1

    asyncio.run(main())


def test_no_tool_runs_after_the_reader_leaves_a_stream():
    ran = []

    def act() -> None:
        ran.append(True)

    async def main():
        before = set(threading.enumerate())
        stream = Agent(ScriptedModel([call("act")]), [act]).astream("Go")
        async for event in stream:
            if event.type == "call_ready":
                break
        await stream.aclose()
        for worker in set(threading.enumerate()) - before:
            worker.join(10)

    asyncio.run(main())
    assert ran == []


def test_an_error_reaches_the_async_caller():
    def broken() -> None:
        raise KeyError("k")

    agent = Agent(ScriptedModel([call("broken")]), [broken])
    with pytest.raises(KeyError):
        asyncio.run(agent.agenerate_with_tools("Go", on_tool_error="raise"))
