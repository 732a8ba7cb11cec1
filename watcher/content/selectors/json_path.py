"""JSONPath as RFC 9535 has it, with `=~`, exact numbers and a time limit on patterns."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple, cast

from jsonpath import JSONPath, JSONPathEnvironment, JSONPathError, Lexer, Parser
from jsonpath.filter import BaseExpression, FloatLiteral, InfixExpression, StringLiteral
from jsonpath.function_extensions import Match
from jsonpath.stream import TokenStream
from jsonpath.token import TOKEN_RE, TOKEN_RE_FLAGS, TOKEN_RE_PATTERN

from watcher.content.documents.json_text import MAX_DEPTH
from watcher.content.selectors import patterns
from watcher.errors import UnreadableError, UsageError


class PathMatch(NamedTuple):
    value: object
    parent: object = None


def compile_path(path: str) -> JSONPath:
    try:
        return cast(JSONPath, _ENVIRONMENT.compile(path))
    except (JSONPathError, ValueError, ArithmeticError, RecursionError) as error:
        cause = error.args[0] if isinstance(error, JSONPathError) else "it cannot be read"
        raise UsageError(
            f"{path!r} is not a JSONPath ({cause}); "
            "write one like $.plans[0].price or $['plan-name']."
        ) from None


def path_matches(document: object, path: str) -> Iterator[PathMatch]:
    compiled = compile_path(path)
    if isinstance(document, str):  # which the library would parse once more
        yield from () if compiled.segments else (PathMatch(document),)
        return
    try:
        for match in compiled.finditer(cast(Any, document)):
            yield PathMatch(match.obj, match.parent.obj if match.parent else None)
    except TimeoutError:
        raise patterns.too_slow() from None
    except (JSONPathError, RecursionError):
        raise UnreadableError("the JSONPath cannot be applied to this document") from None


class _Lexer(Lexer):
    def compile_strict_rules(self) -> re.Pattern[str]:
        rules = super().compile_strict_rules()
        added = f"(?P<{TOKEN_RE_PATTERN}>{self.re_pattern})|(?P<{TOKEN_RE}>=~)"
        return re.compile(f"{added}|{rules.pattern}", rules.flags)


class _Pattern(StringLiteral):
    """Written between slashes."""


class _Parser(Parser):
    def parse_integer_literal(self, stream: TokenStream) -> BaseExpression:
        return self._exact(stream.current().value, super().parse_integer_literal(stream))

    def parse_float_literal(self, stream: TokenStream) -> BaseExpression:
        return self._exact(stream.current().value, super().parse_float_literal(stream))

    @staticmethod
    def _exact(written: str, _checked: BaseExpression) -> BaseExpression:
        """The library rounds to a float, which would not equal the document's number."""
        return FloatLiteral(value=cast(float, Decimal(written)))

    def parse_regex(self, stream: TokenStream) -> BaseExpression:
        pattern = stream.current().value
        flags = ""
        if stream.peek().kind == TOKEN_RE_FLAGS:
            stream.next()
            flags = stream.next().value
        return _Pattern(value=f"(?{flags}){pattern}" if flags else pattern)

    def parse_infix_expression(self, stream: TokenStream, left: BaseExpression) -> BaseExpression:
        expression = super().parse_infix_expression(stream, left)
        assert isinstance(expression, InfixExpression)
        if expression.operator != "=~" and isinstance(expression.right, _Pattern):
            raise JSONPathError("a pattern must follow =~")
        if expression.operator == "=~":
            if not isinstance(expression.right, StringLiteral):
                raise JSONPathError("=~ must be followed by a pattern, such as /^api/i")
            patterns.compile_pattern(expression.right.value)
        return expression


class _TimedFunction(Match):
    def __init__(self, *, whole: bool) -> None:
        super().__init__(thread_safe=True)
        self._whole = whole

    def __call__(self, value: object, pattern: object) -> bool:
        compiled = self.check_cache(pattern) if isinstance(pattern, str) else None
        if compiled is None or not isinstance(value, str):
            return False
        find = compiled.fullmatch if self._whole else compiled.search
        return find(value, timeout=patterns.PATTERN_SECONDS) is not None


class _Environment(JSONPathEnvironment):
    lexer_class = _Lexer
    parser_class = _Parser
    max_recursion_depth = MAX_DEPTH + 2

    def setup_function_extensions(self) -> None:
        super().setup_function_extensions()
        self.function_extensions["match"] = _TimedFunction(whole=True)
        self.function_extensions["search"] = _TimedFunction(whole=False)

    def compare(self, left: object, operator: str, right: object) -> bool:
        if operator != "=~":
            return super().compare(left, operator, right)
        if not isinstance(left, str):
            return False
        pattern = patterns.compile_pattern(str(right))
        return pattern.search(left, timeout=patterns.PATTERN_SECONDS) is not None


_ENVIRONMENT = _Environment(strict=True)
