"""The embedding model's files, fetched at first use."""

from pathlib import Path

from onhand.errors import ModelError
from onhand.folders import home
from onhand.weights import checksums
from onhand.weights.staging import install, staged

NAME = "all-MiniLM-L6-v2"
GRAPH = "model_quantized.onnx"
TOKENIZER = "tokenizer.json"
_REPO = f"Xenova/{NAME}"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
"""Fixed, since stored vectors compare only with those of the same weights."""


def locate_embedding_model() -> Path:
    folder = home() / "embeddings" / NAME

    def is_ready() -> bool:
        return folder.is_dir() and checksums.is_intact(folder)

    try:
        if not is_ready():
            from onhand.weights import hub

            with staged(_REPO) as staging:
                if not is_ready():
                    files = hub.fetch_files(_REPO, _REVISION, [TOKENIZER, f"onnx/{GRAPH}"], staging)
                    install(files, folder, staging)
    except OSError as error:
        raise ModelError(f"Could not get the embedding model: {error}") from error
    return folder
