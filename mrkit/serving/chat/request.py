"""A request for a chat completion. The many options that mean nothing to a parser, such as `temperature`, pass."""

from __future__ import annotations

from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, field_validator

from mr_forms.errors import shorten
from pointer_parser.runtime.errors import InputError

_Item = TypeVar("_Item")
# An error for each of half a million items would hold up every other request.
_List = Annotated[list[_Item], Field(fail_fast=True)]


class Function(BaseModel):
    name: str
    parameters: dict[str, Any] | None = None


class Tool(BaseModel):
    """A tool that is offered, chosen or called."""

    type: str = "function"
    function: Function | None = None
    custom: Function | None = None

    @property
    def name(self) -> str:
        """A built-in tool has only its type."""
        if named := self.function or self.custom:
            return named.name
        if self.type == "function":
            raise InputError('A tool needs its name under "function": {"type": "function", "function": {"name": …}}.')
        return self.type


class AllowedTools(BaseModel):
    tools: _List[Tool]


class ToolChoice(Tool):
    allowed_tools: AllowedTools | None = None


class Part(BaseModel):
    type: str
    text: str | None = None


class Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: _List[Part] | None = Field(default=None, description="A string, or a list of parts.")
    tool_calls: _List[Tool] | None = None

    @field_validator("content", mode="before", json_schema_input_type=str | list[Part] | None)
    @classmethod
    def _as_parts(cls, content: object) -> object:
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.content or () if part.text)


class ResponseFormat(BaseModel):
    type: str


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatRequest(BaseModel):
    model: str | None = Field(default=None, description="A task. Any name will do for a parser with one JSON task.")
    messages: _List[Message]
    tools: _List[Tool] | None = None
    tool_choice: ToolChoice | None = Field(default=None, description='"auto", "required", "none", or a tool.')
    parallel_tool_calls: bool | None = None
    response_format: ResponseFormat | None = None
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = None
    now: str | None = Field(default=None, description="In ISO 8601. By default, the server's clock.")
    functions: Any = Field(default=None, description="It is refused, since `tools` has replaced it.")

    @field_validator("tool_choice", mode="before", json_schema_input_type=str | ToolChoice | None)
    @classmethod
    def _as_choice(cls, choice: object) -> object:
        if choice == "none":
            return {"allowed_tools": {"tools": []}}
        if isinstance(choice, str) and choice not in ("auto", "required"):
            raise ValueError('it must be "auto", "required", "none" or an object that names a function')
        return None if isinstance(choice, str) else choice

    @field_validator("functions")
    @classmethod
    def _no_functions(cls, functions: object) -> None:
        if functions:
            raise ValueError("send them as tools")

    @property
    def wants_json(self) -> bool:
        return self.response_format is not None and self.response_format.type != "text"

    def offered_tools(self) -> list[str]:
        """Every tool that it names."""
        return [tool.name for tool in [*(self.tools or ()), *(self._chosen_tools() or ())]]

    def callable_tools(self) -> list[str] | None:
        """Those that may be called, or None if it leaves that open."""
        listed = None if self.tools is None else [tool.name for tool in self.tools]
        if (chosen := self._chosen_tools()) is None:
            return listed
        if listed is not None and (strays := {tool.name for tool in chosen}.difference(listed)):
            raise InputError(f"tool_choice names '{shorten(min(strays))}', which is not among the request's tools.")
        return [tool.name for tool in chosen]

    def _chosen_tools(self) -> list[Tool] | None:
        if self.tool_choice is None:
            return None
        return self.tool_choice.allowed_tools.tools if self.tool_choice.allowed_tools else [self.tool_choice]

    def parameters(self) -> dict[str, dict[str, Any]]:
        """The JSON Schema of each tool's arguments."""
        return {tool.name: tool.function.parameters or {} for tool in self.tools or () if tool.function}

    def last_turn(self) -> tuple[str, list[Message]]:
        """What the user said last, and the messages since."""
        places = [place for place, message in enumerate(self.messages) if message.role == "user"]
        if not places:
            raise InputError('messages has no message with the role "user", so there is nothing to parse.')
        last, *since = self.messages[places[-1] :]
        if other := next((part.type for part in last.content or () if part.text is None), None):
            raise InputError(f"The user's last message has a part of type '{shorten(other)}'. Send only text.")
        return last.text, since
