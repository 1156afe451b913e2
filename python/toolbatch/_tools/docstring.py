"""What a docstring says of a tool and of its parameters.

docstring_parser drops all prose that follows the first section, so it is given only the sections.
"""

from __future__ import annotations

import re

import docstring_parser
from docstring_parser import DocstringStyle

GOOGLE_TITLE = re.compile(r"(Args|Arguments|Parameters|Params|Attributes|Returns|Yields|Raises|Exceptions|Except):\s*")
NUMPY_TITLE = re.compile(r"((Other )?(Args|Arguments|Parameters|Params)|(Attribute|Return|Yield|Raise)s?)\s*")
NUMPY_UNDERLINE = re.compile(r"-+\s*")
NUMPY_ENTRY = re.compile(r"[*\w]+(, [*\w]+)*( : .*)?\s*")
FIELD = re.compile(r"[:@]\w[^:`]*:(?!`)")
FIELD_OF_SIGNATURE = re.compile(
    r"[:@](param|parameter|arg|argument|attribute|key|keyword|[ry]?type|returns?|yields?|raises?|except|exception)[ :]"
)


def read_docstring(text: str) -> tuple[str, dict[str, str]]:
    """The text without its sections on parameters, output and exceptions, and each parameter's description."""
    style = docstring_parser.parse(text).style or DocstringStyle.REST
    lines = text.split("\n")
    prose: list[str] = []
    sections: list[str] = []
    is_in_section = False
    for previous, line, following in zip(["", *lines[:-1]], lines, [*lines[1:], ""], strict=True):
        if _starts_section(style, line, following):
            is_in_section = True
        elif is_in_section and _ends_section(style, previous, line, following):
            is_in_section = False
            if prose and prose[-1].strip():
                prose.append("")
        (sections if is_in_section else prose).append(line)
    # The parser would take the indentation from what follows a title on the first line.
    parameters = docstring_parser.parse("\n".join(["", *sections]), style).params
    return "\n".join(prose).strip(), {one.arg_name: one.description for one in parameters if one.description}


def _starts_section(style: DocstringStyle, line: str, following: str) -> bool:
    if style is DocstringStyle.GOOGLE:
        return bool(GOOGLE_TITLE.fullmatch(line)) and not _is_at_margin(following)
    if style is DocstringStyle.NUMPYDOC:
        return bool(NUMPY_TITLE.fullmatch(line) and NUMPY_UNDERLINE.fullmatch(following))
    marker = "@" if style is DocstringStyle.EPYDOC else ":"
    return line.startswith(marker) and bool(FIELD.match(line) and FIELD_OF_SIGNATURE.match(line))


def _ends_section(style: DocstringStyle, previous: str, line: str, following: str) -> bool:
    if not _is_at_margin(line):
        return False
    if style is DocstringStyle.GOOGLE or line.startswith(".. "):
        return True
    starts_paragraph = not previous.strip()
    if style is DocstringStyle.NUMPYDOC:
        is_entry = NUMPY_ENTRY.fullmatch(line) or (following.startswith(" ") and not line.endswith(":"))
        return bool(NUMPY_UNDERLINE.fullmatch(following)) or (starts_paragraph and not is_entry)
    return starts_paragraph or bool(FIELD.match(line))


def _is_at_margin(line: str) -> bool:
    return bool(line[:1].strip())
