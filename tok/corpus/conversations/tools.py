"""Tool calls, and the schemas of tools."""

import ast
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from tok.base.errors import excerpt
from tok.corpus.conversations.cells import as_json, as_list, is_blank, parsed
from tok.pipeline.conversation import ToolCall
from tok.pipeline.diagnostics import Unreadable

_ARGUMENT_KEYS = ("arguments", "parameters", "input")
_MAY_BE_NULL = ("default", "const")  # in a JSON schema
_JSON_CONSTANTS = {"true": True, "false": False, "null": None}
_TAGGED_CALL = re.compile(r"<tool_call>(.*?)</tool_call>", re.DOTALL)


def tool_calls(cell: Any) -> list[ToolCall]:
    return [_tool_call(entry) for entry in as_list(cell, "a tool call, or a list of them,")]


def _tool_call(entry: Any) -> ToolCall:
    function = parsed(entry.get("function") or entry) if isinstance(entry, dict) else None
    if not (isinstance(function, dict) and isinstance(function.get("name"), str)):
        raise Unreadable(f"a tool call needs a `name` and `arguments`, and this is {excerpt(str(entry))}.")
    name = function["name"]
    call_id = None if is_blank(entry.get("id")) else str(entry["id"])
    given: Any = next((function[key] for key in _ARGUMENT_KEYS if not is_blank(function.get(key))), {})
    if isinstance(given, dict):
        as_json(given)  # which refuses what JSON cannot hold
        return ToolCall(name, given, id=call_id)
    if not isinstance(given, str):
        raise Unreadable(f"the arguments of {name!r} should be an object, and are {excerpt(str(given))}.")
    with suppress(ValueError):
        if isinstance(inner := json.loads(given), str):  # it was encoded as JSON twice
            given = inner
    with suppress(ValueError):
        if isinstance(arguments := json.loads(given), dict):
            return ToolCall(name, arguments, given, call_id)
    if isinstance(arguments := parsed(given), dict):
        return ToolCall(name, arguments, id=call_id)
    return ToolCall(name, None, given, call_id)


def words_and_calls(text: str) -> tuple[str, list[ToolCall]]:
    """Return the text and the calls of a ShareGPT `function_call` turn, which may have reasoning or tags."""
    if tagged := _TAGGED_CALL.findall(text):
        return _TAGGED_CALL.sub("", text).strip(), [call for each in tagged for call in tool_calls(each)]
    reasoning, end_tag, calls = text.partition("</think>")
    if end_tag and reasoning.lstrip().startswith("<think>"):
        return reasoning + end_tag, tool_calls(calls)
    return "", tool_calls(text)


def calls_in_python(text: str) -> list[ToolCall]:
    """Parse lines such as `add(a=1)`, as OLMo's data has calls. Return nothing if the text is anything else."""
    try:
        return [_call_in_python(statement) for statement in ast.parse(text.strip()).body]
    except (SyntaxError, ValueError, TypeError, RecursionError):
        return []


def _call_in_python(statement: ast.stmt) -> ToolCall:
    call = statement.value if isinstance(statement, ast.Expr) else None
    if not isinstance(call, ast.Call) or call.args or not all(keyword.arg for keyword in call.keywords):
        raise ValueError("not a call with named arguments")
    arguments = {str(each.arg): ast.literal_eval(_JsonConstants().visit(each.value)) for each in call.keywords}
    return ToolCall(ast.unparse(call.func), json.loads(json.dumps(arguments)))


class _JsonConstants(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(_JSON_CONSTANTS[node.id]) if node.id in _JSON_CONSTANTS else node


def tool_schemas(cell: Any) -> list[dict[str, Any]]:
    return [_tool_schema(entry) for entry in as_list(cell, "the tools")]


def _tool_schema(entry: Any) -> dict[str, Any]:
    if not isinstance(entry, dict):
        raise Unreadable(f"a tool should be an object with a `name`, and this is {excerpt(str(entry))}.")
    entry = _without_padding(entry)
    if "function" in entry:
        wrapper, function = entry, _without_padding(parsed(entry["function"]))
    elif "name" in entry:
        wrapper, function = {}, {key: value for key, value in entry.items() if key != "type"}
    else:
        return entry  # one that is built in, such as {"type": "code_interpreter"}
    if not (isinstance(function, dict) and isinstance(function.get("name"), str)):
        raise Unreadable(f"a tool's `function` needs a `name`, and this is {excerpt(str(function))}.")
    function = {"parameters" if key == "input_schema" else key: value for key, value in function.items()}
    if "parameters" in function:
        function["parameters"] = _without_padding(parsed(function["parameters"]))
    return {"type": "function", **wrapper, "function": function}


def _without_padding(schema: Any) -> Any:
    """Remove the null keys that a table adds to a row for the keys of every other row."""
    if isinstance(schema, list):
        return [_without_padding(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {key: value for key, value in schema.items() if value is not None or key in _MAY_BE_NULL}
    return {key: value if key in _MAY_BE_NULL else _without_padding(value) for key, value in kept.items()}


def declared_parameters(tools: Sequence[Mapping[str, Any]]) -> dict[str, Mapping[str, Any]]:
    """Return the schema of each parameter, by the name of its tool."""
    declared = {}
    for function in (tool["function"] for tool in tools if "function" in tool):
        parameters = function.get("parameters")
        if isinstance(parameters, dict) and isinstance(parameters.get("properties"), dict):
            declared[function["name"]] = parameters["properties"]
    return declared


def as_declared(call: ToolCall, parameters: Mapping[str, Any] | None) -> ToolCall:
    """Undo what a table does to arguments: null for other tools' parameters, and 2.0 for the integer 2."""
    if parameters is None or call.arguments is None or call.written_arguments is not None:
        return call
    arguments = {}
    for name, value in call.arguments.items():
        schema = parameters.get(name)
        if value is None and schema is None:
            continue
        is_integer = isinstance(schema, dict) and schema.get("type") == "integer"
        arguments[name] = int(value) if is_integer and isinstance(value, float) and value.is_integer() else value
    return replace(call, arguments=arguments)
