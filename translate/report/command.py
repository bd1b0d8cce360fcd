"""What `opt-py-view` does."""

import sys

from optpy.driver.flags import Flags, new_file, switch, value, word
from optpy.driver.groups import PluginFlags
from optpy.errors import Error
from optpy.terminal import colour_diff, wants_colour
from optpy.translate.report.points import find_index
from optpy.translate.report.text import layer_history, timeline


class ViewingFlags(Flags):
    """Viewing"""

    o = value("FILE", "Write the HTML report, instead of printing the timeline.", new_file)
    layer = value("NAME", "Print what each pass did to this layer.", word)
    module = value("STEM", "Which input, if the directory holds several.", word)
    unchanged = switch("List the passes that changed nothing, too.")


class ViewFlags(ViewingFlags, PluginFlags):
    usage = "DUMP_DIR [-o report.html | --layer NAME]"


def view(arguments: list[str]) -> None:
    flags = ViewFlags.parse(arguments)
    flags.load_plugins()
    if flags.answered():
        return
    directory = flags.one_input()
    if flags.o and flags.layer:
        raise Error("--layer prints to the terminal: in the report, search for the layer instead")
    if flags.o:
        from optpy.translate.report.page import write_report

        write_report(directory, flags.o, flags.module)
        return
    index = find_index(directory, flags.module)
    lines = layer_history(index, flags.layer) if flags.layer else timeline(index, flags.unchanged)
    for line in lines:
        print(colour_diff(line) if flags.layer and wants_colour(sys.stdout) else line)
