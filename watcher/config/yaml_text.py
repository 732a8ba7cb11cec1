"""Reads YAML so that a value becomes a number or a boolean only when nothing is lost.

`no`, `010`, `1e3`, `1.10`, `12:30` and dates stay text, for the setting's type to read.
"""

import re
from itertools import chain
from typing import Any, ClassVar

import yaml

MAX_VALUES = 1_000_000

_TAG = "tag:yaml.org,2002:"
_QUOTE_IT = "put a value that holds signs such as * # : or \\ in single quotes"


class YamlError(ValueError):
    def __init__(self, cause: str, line: int) -> None:
        super().__init__(cause)
        self.line = line


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (LookupError, AttributeError, TypeError, OverflowError):
            # PyYAML trusts a tag such as !!bool to fit its value.
            line = node.start_mark.line + 1
            raise YamlError("a value does not fit its !! tag; take the tag out", line) from None


for _name, _pattern in (
    ("null", r"~|null|Null|NULL|"),
    ("bool", r"true|false"),
    ("int", r"0|-?[1-9][0-9]{0,17}"),
    ("float", r"(0(?!\.0000)|[1-9][0-9]{0,6})\.[0-9]{0,6}[1-9]"),
    ("merge", r"<<"),
):
    _Loader.add_implicit_resolver(_TAG + _name, re.compile(rf"(?:{_pattern})\Z"), None)


def read_yaml(text: str) -> list[object]:
    """The documents of a YAML text that are not empty."""
    try:
        loader = _Loader(text)
        documents = []
        while loader.check_node():
            node = loader.get_node()
            assert node is not None
            _check(node, "", text, set())
            if _count_values(node, {}) > MAX_VALUES:
                raise YamlError(f"its aliases come to over {MAX_VALUES:,} values; use fewer", 1)
            documents.append(loader.construct_document(node))
    except yaml.MarkedYAMLError as error:
        # The error's own text quotes the line, which may hold a secret.
        mark = error.problem_mark
        if error.context_mark and "scanning" in (error.context or ""):
            mark = error.context_mark
        cause = re.sub(r"( alias| tag| handle) '.*", r"\1", error.problem or "this is not YAML")
        advice = "indent with spaces" if "'\\t'" in cause else f"check the indent, and {_QUOTE_IT}"
        raise YamlError(f"{cause}; {advice}", mark.line + 1 if mark else 1) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise YamlError("there is a control character; take it out", line) from None
    except OverflowError:
        # PyYAML passes the number after \U to chr().
        raise YamlError(f"an escape is out of range; {_QUOTE_IT}", loader.line + 1) from None
    return [document for document in documents if document is not None]


def _count_values(node: yaml.Node, counted: dict[int, int]) -> int:
    """Count with aliases expanded. A few lines of aliases can expand to billions of values."""
    if id(node) not in counted:
        counted[id(node)] = 1
        if isinstance(node, yaml.CollectionNode):
            is_table = isinstance(node, yaml.MappingNode)
            parts = chain.from_iterable(node.value) if is_table else node.value
            counted[id(node)] += sum(_count_values(part, counted) for part in parts)
    return counted[id(node)]


def _check(node: yaml.Node, key: str, text: str, seen: set[int]) -> None:
    """Refuse what YAML would drop silently: a repeated key, or a value read as a comment."""
    if id(node) in seen:
        return
    seen.add(id(node))
    if isinstance(node, yaml.MappingNode):
        names = set()
        for name_node, value in node.value:
            name = name_node.value if isinstance(name_node, yaml.ScalarNode) else ""
            if name in names:
                raise YamlError(f"{name!r} is given twice; keep one", name_node.start_mark.line + 1)
            names.add(name)
            _check(value, name, text, seen)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _check(item, key, text, seen)
    elif isinstance(node, yaml.ScalarNode) and node.style is None:
        may_hold_hash = not node.value or re.search("selector|pattern", key, re.I)
        if may_hold_hash and re.compile(r"[ \t]+#[^\s#]").match(text, node.end_mark.index):
            raise YamlError(
                "# starts a comment here; put the value in quotes, or a space after the #",
                node.end_mark.line + 1,
            )
