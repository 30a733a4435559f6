"""The options that choose a model, shared by the commands that run one."""

from typing import Annotated

import typer

from onhand.errors import OnhandError
from onhand.models.base import Model

ModelName = Annotated[
    str | None,
    typer.Option("--model", "-m", help="A GGUF file, a folder or a Hub repo; with --base-url, its name there."),
]
BaseUrl = Annotated[str | None, typer.Option(help="Use an OpenAI-compatible endpoint. The conversation is sent there.")]
KeyVariable = Annotated[str | None, typer.Option(metavar="NAME", help="The variable that holds the endpoint's key.")]
ContextSize = Annotated[int | None, typer.Option(help="In tokens.  [default: up to 32768]")]


def chosen_model(name: str | None, base_url: str | None, api_key_env: str | None, context_size: int | None) -> Model:
    if base_url is None:
        from onhand.models.local import shared_model

        return shared_model(name, context_size)
    from onhand.models.remote import RemoteModel

    if not name:
        raise OnhandError("With --base-url, also give --model: the model's name at that endpoint.")
    return RemoteModel(base_url, name, api_key_env=api_key_env)
