"""Finds a property that its op does not have. MLIR's parser drops one without a word."""

import re

from optpy.bindings import ir
from optpy.formats import Printing
from optpy.generic.reading import blank_signature
from optpy.generic.tree import Node
from optpy.mlir_formats import Text


def dropped_property(nodes: list[Node], parsed: ir.Operation) -> tuple[Node, str] | None:
    """One of the `nodes` that were parsed, and the property that it lost."""
    given = {(n.signature.name, key): n for n in reversed(nodes) for key in n.signature.properties}
    for (name, key), node in given.items():
        blank = blank_signature(name, parsed.context, [key])
        # An op takes an attribute for a property if it has one of that name. But a few
        # properties are no attributes, and only the text shows those.
        if blank and key in blank.attributes and key not in blank.properties:
            printed = Text().render(parsed.opview, Printing(debuginfo=False, generic=True))
            shown = rf'"{re.escape(name)}"\(.*(<\{{|, ){re.escape(key)}\b'
            if not re.search(shown.encode(), printed):
                return node, key
    return None
