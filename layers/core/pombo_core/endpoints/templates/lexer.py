"""Extends python-liquid's lexer with the syntax that stored templates rely on."""

import re
from typing import override

from liquid import LegacyLexer
from liquid.tokens import TOKEN_IDENT, TOKEN_TAG_NAME, token_value

_OUTPUT_END = re.compile(r"-?\}\}")
_STRING_OR_WORD = re.compile(r"""'[^']*'|"[^"]*"|(?P<word>\w[\w-]*\??)""")
_DIGITS_THEN_LETTER = re.compile(r"\d+[^\W\d]")


class TemplateLexer(LegacyLexer):
    @override
    def index(self, pattern: re.Pattern[str]) -> int | None:
        """Ends an output statement only at `}}`. Liquid would end it at any `}`, even inside a string literal."""
        return super().index(_OUTPUT_END if self.source.endswith("{{", 0, self.pos) else pattern)

    @override
    def accept_expression(self, limit: int, *args: re.Pattern[str], **kwargs: re.Pattern[str]) -> None:
        """Also accepts names such as `größe` and `3ds`, and ignores any text after `else` or an end tag's name."""
        previous_token = self.tokens[-1]
        if previous_token[0] == TOKEN_TAG_NAME and token_value(previous_token, self.source).startswith(("else", "end")):
            self.start = self.pos = limit
            return
        for match in _STRING_OR_WORD.finditer(self.source, self.pos, limit):
            if (word := match["word"]) and (not word.isascii() or _DIGITS_THEN_LETTER.match(word)):
                super().accept_expression(match.start(), *args, **kwargs)
                self.pos = match.end()
                self.emit(TOKEN_IDENT)
        super().accept_expression(limit, *args, **kwargs)
