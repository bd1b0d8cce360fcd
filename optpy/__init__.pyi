# The public names. `__init__.py` reads this list too.
from .access import Access as Access
from .bindings import ir as ir
from .context import Context as Context, verify as verify
from .define.dialect import Dialect as Dialect
from .define.ops import Op as Op, builder as builder
from .define.parametric import Attribute as Attribute, Type as Type
from .define.schema import (
    Region as Region,
    Result as Result,
    Value as Value,
    region as region,
    result as result,
)
from .define.traits import (
    Commutative as Commutative,
    ConstantLike as ConstantLike,
    Isolated as Isolated,
    NoTerminator as NoTerminator,
    Pure as Pure,
    SameType as SameType,
    Terminator as Terminator,
)
from .errors import Error as Error, require as require
from .formats import Format as Format, Printing as Printing
from .instruments.debugging import PostMortem as PostMortem, RewriteLog as RewriteLog
from .instruments.dump_directory import DumpDirectory as DumpDirectory
from .instruments.dump_tree import DumpTree as DumpTree
from .instruments.printing import PassNumbers as PassNumbers, PrintIR as PrintIR
from .instruments.reports import Statistics as Statistics, Timing as Timing
from .instruments.reproducer import Reproducer as Reproducer
from .instruments.skipping import BisectLimit as BisectLimit, Disable as Disable
from .module import Module as Module, emit as emit, load as load, parse as parse
from .pass_types import NamedPipeline as NamedPipeline, Pass as Pass
from .passes.codegen.generate import set_target as set_target
from .passes.low.print_plan import PrintMemoryPlan as PrintMemoryPlan
from .pipeline import (
    Execution as Execution,
    Instrument as Instrument,
    PassFailure as PassFailure,
    Pipeline as Pipeline,
    Run as Run,
)
from .plugins import load_plugin as load_plugin
from .reducer.criteria import CommandSucceeds as CommandSucceeds, PipelineFails as PipelineFails
from .reducer.search import reduce as reduce
from .rewriting.canonicalize import canonicalization as canonicalization
from .rewriting.conversion import ConversionPass as ConversionPass, convert as convert
from .rewriting.drivers import (
    RewritePass as RewritePass,
    apply_greedily as apply_greedily,
    apply_once as apply_once,
)
from .rewriting.editing import (
    after as after,
    at_end as at_end,
    before as before,
    erase as erase,
    has_one_use as has_one_use,
    producer as producer,
    replace as replace,
    users as users,
    walk as walk,
)
from .rewriting.rules import ERASE as ERASE, MODIFIED as MODIFIED, Rule as Rule, rule as rule
from .runtime.check.failure import CheckFailure as CheckFailure
from .runtime.check.instrument import CheckEach as CheckEach
from .runtime.program import Program as Program, compile as compile
from .translate.report.page import reporting as reporting, write_report as write_report
from .translate.stages import DumpStages as DumpStages
