"""The CPU that code is generated for: its vectors, registers and caches."""

from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from pathlib import Path

from optpy.errors import Error

KIB = 1024


@dataclass(frozen=True)
class Target:
    """`cpu` and `features` are in LLVM's spelling. Cache sizes are bytes that one core can use."""

    cpu: str
    features: tuple[str, ...]
    vector_bytes: int
    registers: int
    l1: int = 32 * KIB
    l2: int = 512 * KIB

    @property
    def lanes(self) -> int:
        """How many f32 values a vector register holds."""
        return self.vector_bytes // 4

    def missing_features(self) -> list[str]:
        """What this machine lacks to run code made for the target."""
        return [feature for feature in self.features if not host_has(feature)]


# NumPy's names for the features, since it has already asked both the CPU and the system.
_NUMPY_NAMES = {"sse4.2": "SSE42", "fma": "FMA3", "neon": "ASIMD"}

_PORTABLE = Target("generic", (), 16, 16)
_NEON = Target("generic", ("neon",), 16, 32, l1=64 * KIB)
_SSE2 = Target("x86-64", ("sse2",), 16, 16)
_SSE4 = Target("x86-64-v2", (*_SSE2.features, "sse4.2", "popcnt"), 16, 16)
_AVX2 = Target("x86-64-v3", (*_SSE4.features, "avx", "avx2", "fma", "f16c", "bmi2"), 32, 16)
_AVX512 = Target(
    "x86-64-v4",
    (*_AVX2.features, "avx512f", "avx512vl", "avx512bw", "avx512dq", "avx512cd"),
    64,
    32,
    l2=1024 * KIB,
)

NAMED_TARGETS = {
    target.cpu: target
    for target in (
        _PORTABLE,
        _SSE2,
        _SSE4,
        _AVX2,
        _AVX512,
        replace(_AVX2, cpu="haswell", l2=256 * KIB),
        replace(_AVX2, cpu="skylake", l2=256 * KIB),
        replace(_AVX2, cpu="alderlake", l1=48 * KIB, l2=1280 * KIB),
        replace(_AVX2, cpu="znver2"),
        replace(_AVX2, cpu="znver3"),
        replace(_AVX512, cpu="skylake-avx512"),
        replace(_AVX512, cpu="cascadelake"),
        replace(_AVX512, cpu="icelake-server", l1=48 * KIB, l2=1280 * KIB),
        replace(_AVX512, cpu="sapphirerapids", l1=48 * KIB, l2=2048 * KIB),
        replace(_AVX512, cpu="znver4"),
        replace(_AVX512, cpu="znver5", l1=48 * KIB),
    )
}


def host_has(feature: str) -> bool:
    features = import_module("numpy._core._multiarray_umath").__cpu_features__
    return bool(features.get(_NUMPY_NAMES.get(feature, feature.upper())))


def _host_caches() -> dict[int, int]:
    """The bytes of data cache at each level, as Linux reports them. Elsewhere this is empty."""
    return {
        int((entry / "level").read_text()): int((entry / "size").read_text().strip("K\n")) * KIB
        for entry in Path("/sys/devices/system/cpu/cpu0/cache").glob("index*")
        if (entry / "size").exists() and (entry / "type").read_text().strip() != "Instruction"
    }


@cache
def find_target(cpu: str = "host") -> Target:
    """A named CPU. `host` is the best instruction set that this machine runs, with its caches."""
    if cpu == "host":
        levels = (_AVX512, _AVX2, _SSE4, _SSE2, _NEON, _PORTABLE)
        best = next(level for level in levels if not level.missing_features())
        sizes = _host_caches()
        return replace(best, l1=sizes.get(1, best.l1), l2=sizes.get(2, best.l2))
    if cpu not in NAMED_TARGETS:
        raise Error(f"unknown target CPU '{cpu}'; choose from host, {', '.join(NAMED_TARGETS)}")
    return NAMED_TARGETS[cpu]
