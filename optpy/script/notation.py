"""How a diff finds the names of values in a script."""

import re

from optpy.diff import Notation
from optpy.generic.text import STRING
from optpy.script.printing.names import RESERVED
from optpy.script.types import TYPE_NAME

_OTHER_WORDS = "|".join([*sorted(RESERVED), "Annotated", "_", TYPE_NAME])

SCRIPT = Notation(
    tokens=re.compile(rf"({STRING})|(?<![\w.])(?!(?:{_OTHER_WORDS})\b)([^\W\d]\w*+)(?![.(=])"),
    results=re.compile(r" *\w+(?:, \w+)*(?=: | = )"),
)
