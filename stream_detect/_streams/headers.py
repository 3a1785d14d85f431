"""What an HTTP message or an upload says of its body, whichever library it comes from."""

from typing import Any

from stream_detect._hints import DecoderOptions


def has_headers(source: Any) -> bool:
    return hasattr(getattr(source, "headers", None), "get")


def add_content_type(options: DecoderOptions, message: Any) -> None:
    """Take the hint from the message, unless the caller gave one."""
    if options.get("content_type") is None:
        options["content_type"] = _content_type(message.headers)


def is_html(options: DecoderOptions) -> bool:
    """The hint may be a str or bytes."""
    return "html" in str(options.get("content_type")).partition(";")[0].lower()


def is_file(message: Any) -> bool:
    """Whether its headers show that it was whole before it was sent."""
    return any(message.headers.get(name) for name in ("content-length", "content-disposition"))


def _content_type(headers: Any) -> str | None:
    first: str | None = headers.get("content-type")
    # Some libraries join a repeated header with commas, and these give only its first value.
    for method in "getall", "getlist", "get_all":
        if first and hasattr(headers, method):
            return ", ".join(getattr(headers, method)("content-type"))
    return first
