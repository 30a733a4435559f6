"""Answers in the model's own words. Teaching it those keeps it from forgetting how to answer."""

from dataclasses import replace

from onhand.events import ReplyEnd, TextDelta
from onhand.guards import guarded_reply
from onhand.messages import Message
from onhand.models.base import Model, Request
from onhand.tuning.lessons import Lesson


def answered(model: Model, lesson: Lesson, max_tokens: int, with_tools: bool = True) -> Lesson:
    """The lesson, ended by the model's answer or the start of it.

    Without the tools before it, a model answers a general question that it would otherwise decline.
    """
    tools = lesson.tools if with_tools else ()
    request = Request(lesson.messages, tools, "none", temperature=0, max_tokens=max_tokens, now=lesson.now)
    text = ""
    is_cut_off = False
    for event in guarded_reply(model, request):
        if isinstance(event, TextDelta):
            text += event.text
        elif isinstance(event, ReplyEnd):
            is_cut_off = event.finish_reason != "stop"
    return replace(lesson, messages=(*lesson.messages, Message("assistant", text)), is_cut_off=is_cut_off)
