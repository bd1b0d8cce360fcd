// RUN: opt-py %s --graph-tune=cpu=znver5 | filecheck %s --check-prefix=NAMED
// RUN: not opt-py %s --graph-tune=cpu=z80 2>&1 | filecheck %s --check-prefix=CPU
// RUN: not opt-py %s --graph-tune=skip=winograd 2>&1 | filecheck %s --check-prefix=SKIP

// NAMED: module attributes {optpy.target = "znver5"}
// CPU: error: unknown target CPU 'z80'; choose from host, {{.*}}znver5
// SKIP: error: graph-tune has no pass 'winograd'; it has {{.*}}graph-winograd
func.func @main() {
  return
}
