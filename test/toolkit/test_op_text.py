import subprocess
import sys

import optpy
from optpy.op_text import printed

SOURCE = 'func.func @"é"() { return loc("here") }'


def test_the_text_is_that_of_the_bindings():
    module = optpy.parse(SOURCE)
    clone = module.clone()
    for op in (module.operation, clone.operation, module.body.operations[0]):
        assert printed(op, enable_debug_info=True) == op.get_asm(True, enable_debug_info=True)


def test_a_limit_on_the_size_of_files_does_not_stop_printing():
    program = f"""
import resource, optpy
module = optpy.parse({SOURCE!r})
resource.setrlimit(resource.RLIMIT_FSIZE, (4, 4))
print(module)"""
    run = subprocess.run([sys.executable, "-Bc", program], capture_output=True, check=True)
    assert b"return" in run.stdout
