// RUN: opt-py %s --verify-diagnostics --to-llvm

func.func @erf(%x: f64) -> f64 {
  // expected-error @+1 {{this op becomes a call of C's 'erf': rename '@erf'}}
  %y = math.erf %x : f64
  return %y : f64
}
