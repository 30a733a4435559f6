import numpy as np
import ollama
import openai
import pytest

from onhand import embed
from onhand.testing import ScriptedModel

TEXTS = ["a puppy barks", "quarterly tax return"]


@pytest.fixture
def client(serve, embedding_model):
    return serve(ScriptedModel([]))


def test_both_clients_get_the_sdks_vectors(client):
    host = str(client.base_url.join("/"))
    reply = openai.OpenAI(base_url=host, api_key="unused").embeddings.create(
        model="text-embedding-3-small", input=TEXTS
    )
    assert np.allclose([item.embedding for item in reply.data], embed(TEXTS))
    assert (reply.model, reply.usage.prompt_tokens) == ("all-MiniLM-L6-v2", 7)
    assert np.allclose(ollama.Client(host).embed("all-minilm", TEXTS).embeddings, embed(TEXTS))
    assert np.allclose(ollama.Client(host).embeddings("default", TEXTS[0]).embedding, embed(TEXTS[0]))


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"input": [[1, 2]]}, 400, "list of texts"),
        ({"input": "a", "dimensions": 256}, 400, "384"),
        ({"input": ["a"] * 2049}, 400, "2,048"),
        ({"input": "a" * 100_001}, 400, "100,000"),
        ({"input": "a", "model": "nomic-embed-text"}, 404, "only embedding model"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_cause(client, body, status, cause):
    for path in ("/v1/embeddings", "/api/embed"):
        response = client.post(client.base_url.join(path), json=body)
        assert (response.status_code, cause in response.text) == (status, True)
