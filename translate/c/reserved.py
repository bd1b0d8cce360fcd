"""The names that belong to C, to its library and to the common compilers."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Those of C23 and GNU C, and the lower-case types and macros that our source can see.
KEYWORDS = _words("""
    alignas alignof asm auto bool break case char const constexpr continue default do double else
    enum extern false float for goto if inline int long nullptr register restrict return short
    signed sizeof static static_assert struct switch thread_local true typedef typeof typeof_unqual
    union unsigned void volatile while
    int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t ptrdiff_t size_t
    errno i386 linux math_errhandling unix
""")

_ISO_HEADERS = _words("""
    assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal stdalign
    stdarg stdatomic stdbit stdbool stdckdint stddef stdint stdio stdlib stdnoreturn string tgmath
    threads time uchar wchar wctype
""")
_POSIX_HEADERS = _words("""
    aio cpio devctl dirent dlfcn endian fcntl fmtmsg fnmatch ftw glob grp iconv langinfo libgen
    libintl monetary mqueue ndbm netdb nl_types poll pthread pwd regex sched search semaphore spawn
    strings stropts syslog tar termios trace ulimit unistd utime utmpx wordexp
""")
# Those that the standard headers include in their turn on Linux, macOS or Windows, and others
# that programs commonly do.
_SYSTEM_HEADERS = _words("""
    alloca argp availability corecrt crtdefs envz err error features features-time64 getopt
    immintrin io malloc memory omp paths process sal stdc-predef syscall syslimits values
    vcruntime windows xlocale
""")
HEADERS = _ISO_HEADERS | _POSIX_HEADERS | _SYSTEM_HEADERS

# The library has `aio_error`, `argp_error`, `envz_entry`, `gai_error` and `svc_run`.
PREFIXES = _words("aio argp envz gai svc")
