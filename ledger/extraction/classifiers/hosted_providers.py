"""One request to Anthropic or to an OpenAI-compatible server, through the maker's own SDK.

The SDKs retry time-outs, rate limits and server errors. Their exceptions can repeat the key or the turn,
so no text of theirs is passed on. Redirects are not followed, since the key would go along.
"""

from collections.abc import Callable
from dataclasses import dataclass

from ledger.extraction.classifiers.base import ClassifierError, Usage
from ledger.extraction.classifiers.hosted_endpoint import Endpoint
from ledger.extraction.classifiers.hosted_prompt import INSTRUCTIONS, SCHEMA

ATTEMPTS = 3
MOST_OUTPUT_TOKENS = 8192

REFUSED = "The hosted model refused to read a conversation."
CUT_SHORT = "The hosted model's answer was cut short."
GARBLED = "The hosted model's answer was not in the form asked for."
TIMED_OUT = "The hosted model did not answer in time."
UNREACHABLE = "The hosted model could not be reached. Check COCKPIT_HOSTED_URL and the network."
STATUSES = {
    400: "The hosted model rejected the request. Check that it supports structured output",
    401: "The hosted model did not accept the key. Check COCKPIT_HOSTED_KEY",
    403: "The key may not use this hosted model",
    404: "The hosted model was not found. Check COCKPIT_HOSTED_MODEL and COCKPIT_HOSTED_URL",
    429: "The hosted model's rate limit or quota was reached",
}


@dataclass(frozen=True, slots=True)
class Reply:
    """`fault` says why `text` is no answer, if it is none. The tokens are paid for either way."""

    text: str
    usage: Usage
    fault: str = ""


Ask = Callable[[str], Reply]


def connect(endpoint: Endpoint) -> Ask:
    if not (endpoint.api_key or endpoint.url):
        raise ClassifierError("The hosted classifier needs a key. Set COCKPIT_HOSTED_KEY.")
    try:
        return _anthropic(endpoint) if endpoint.provider == "anthropic" else _openai(endpoint)
    except ImportError as error:
        raise ClassifierError(
            "The hosted classifier is not installed. Run: pip install 'commitment-cockpit[hosted]'"
        ) from error


def _anthropic(endpoint: Endpoint) -> Ask:
    import anthropic

    client = anthropic.Anthropic(
        api_key=_key(endpoint),
        base_url=endpoint.base_url,
        timeout=endpoint.timeout,
        max_retries=ATTEMPTS - 1,
        http_client=anthropic.DefaultHttpxClient(follow_redirects=False),
    )

    def ask(prompt: str) -> Reply:
        try:
            message = client.messages.create(
                model=endpoint.model_name,
                max_tokens=MOST_OUTPUT_TOKENS,
                system=INSTRUCTIONS,
                messages=[{"role": "user", "content": prompt}],
                output_config={"format": {"type": "json_schema", "schema": SCHEMA}},
            )
        except anthropic.APIStatusError as error:
            raise _status_error(error.status_code) from None
        except anthropic.APIConnectionError as error:
            raise _connection_error(isinstance(error, anthropic.APITimeoutError)) from None
        text = "".join(block.text for block in message.content if block.type == "text")
        usage = endpoint.usage(message.usage.input_tokens, message.usage.output_tokens)
        return Reply(text, usage, _fault(message.stop_reason))

    return ask


def _openai(endpoint: Endpoint) -> Ask:
    import openai

    client = openai.OpenAI(
        api_key=_key(endpoint),
        base_url=endpoint.base_url,
        timeout=endpoint.timeout,
        max_retries=ATTEMPTS - 1,
        http_client=openai.DefaultHttpxClient(follow_redirects=False),
    )

    def ask(prompt: str) -> Reply:
        try:
            # No token limit is sent: OpenAI and local servers disagree on its name.
            completion = client.chat.completions.create(
                model=endpoint.model_name,
                messages=[{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": prompt}],
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": "commitments", "strict": True, "schema": SCHEMA},
                },
            )
        except openai.APIStatusError as error:
            raise _status_error(error.status_code) from None
        except openai.APIConnectionError as error:
            raise _connection_error(isinstance(error, openai.APITimeoutError)) from None
        choice, counts = completion.choices[0], completion.usage
        usage = endpoint.usage(counts.prompt_tokens, counts.completion_tokens) if counts else Usage()
        fault = REFUSED if choice.message.refusal else _fault(choice.finish_reason)
        return Reply(choice.message.content or "", usage, fault)

    return ask


def _key(endpoint: Endpoint) -> str:
    # A local server needs no key, and given none the SDKs would send it one from the environment.
    return endpoint.api_key or "none"


def _fault(stop_reason: str | None) -> str:
    if stop_reason in ("refusal", "content_filter"):
        return REFUSED
    return CUT_SHORT if stop_reason in ("max_tokens", "model_context_window_exceeded", "length") else ""


def _status_error(status: int) -> ClassifierError:
    return ClassifierError(f"{STATUSES.get(status, 'The hosted model failed')} (HTTP {status}).")


def _connection_error(timed_out: bool) -> ClassifierError:
    return ClassifierError(TIMED_OUT if timed_out else UNREACHABLE)
