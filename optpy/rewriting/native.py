"""Joins Python ops to the native passes that have no hooks for them."""

from optpy.pass_types import AROUND_NATIVE
from optpy.rewriting.canonicalize import canonicalize, cse
from optpy.rewriting.inlining import inline

AROUND_NATIVE.update(canonicalize=canonicalize, cse=cse, inline=inline)
