"""Use a served SmolLM2 through the official client, which is told to check every answer against its own types."""

import math
import sys
from typing import Any

import openai

client = openai.OpenAI(base_url=sys.argv[1], max_retries=0, _strict_response_validation=True)
(model,) = (card.id for card in client.models.list())
assert client.models.retrieve(model).id == model
question: dict[str, Any] = {"model": model, "messages": [{"role": "user", "content": "What is the capital of France?"}]}

answer = client.chat.completions.create(
    **question, temperature=0, max_completion_tokens=12, logprobs=True, extra_body={"return_token_ids": True}
)
choice = answer.choices[0]
assert "Paris" in choice.message.content and choice.finish_reason == "stop", answer
assert len(choice.logprobs.content) == len(choice.token_ids) == answer.usage.completion_tokens, answer
assert len(answer.prompt_token_ids) == answer.usage.prompt_tokens, answer
print("chat:", choice.message.content)

text = client.completions.create(model=model, prompt=answer.prompt_token_ids, temperature=0, logprobs=0).choices[0]
assert text.text == choice.message.content, text
assert math.isclose(sum(text.logprobs.token_logprobs), sum(token.logprob for token in choice.logprobs.content)), text

stopped = client.chat.completions.create(**question, temperature=0, stop="f Fran").choices[0]
assert stopped.message.content == choice.message.content.split("f Fran")[0] != choice.message.content, stopped

sampled = question | {"seed": 3, "n": 2, "max_tokens": 10, "temperature": 1.5}
whole = [(c.message.content, c.finish_reason) for c in client.chat.completions.create(**sampled).choices]
streamed = {i: ("", None) for i in range(2)}
chunks = list(client.chat.completions.create(**sampled, stream=True, stream_options={"include_usage": True}))
for part in (c for chunk in chunks for c in chunk.choices):
    streamed[part.index] = (streamed[part.index][0] + part.delta.content, part.finish_reason)
assert list(streamed.values()) == whole and whole[0] != whole[1], (whole, streamed)
assert len(chunks) > 3 and chunks[-1].usage.completion_tokens > 2, chunks
print(f"a seeded stream of {len(chunks)} chunks equals the whole answer")

with client.chat.completions.stream(**question, temperature=0) as helper:
    assert helper.get_final_completion().choices[0].message.content == choice.message.content

# The model goes on with characters that take several tokens each. The client's type for a chunk of text leaves no
# room for an unfinished one, though OpenAI's own server sends them.
lenient = openai.OpenAI(base_url=sys.argv[1], max_retries=0)
faces: dict[str, Any] = {"model": model, "prompt": "語🦊" * 5, "temperature": 0, "max_tokens": 18}
pieces = [chunk.choices[0].text for chunk in lenient.completions.create(**faces, stream=True)]
assert "".join(pieces) == client.completions.create(**faces).choices[0].text, pieces
assert "".join(pieces).startswith("語🦊語🦊") and "\ufffd" not in "".join(pieces[:-1]), pieces
print("streamed text:", ascii(pieces))

refusals: list[tuple[openai.OpenAI, dict[str, Any], tuple[int, str | None, str | None]]] = [
    (client.with_options(api_key="wrong"), {}, (401, "invalid_api_key", None)),
    (client, {"presence_penalty": 1}, (400, None, "presence_penalty")),
    (client, {"max_tokens": 10**6, "stream": True}, (400, "context_length_exceeded", None)),
]
for asker, fields, want in refusals:
    try:
        asker.chat.completions.create(**question, **fields)
    except openai.APIStatusError as error:
        assert (error.status_code, error.code, error.param) == want, error
    else:
        sys.exit(f"{fields} was accepted")
print(f"openai {openai.__version__} reads every answer and {len(refusals)} kinds of refusal")
