// How threads share a kernel's parallel loops.
//
// Every thread runs the whole entry function. The tasks of all loops of all calls are numbered in
// one rising sequence, so no counter is ever reset, and a thread that comes late just finds the
// tasks gone. Nobody waits for a thread, only for a task that one has claimed.
//
// A thread's state is 16 words, all zero to run alone:
//   0 its index   1 how many helpers there are   2 the address of the team's counters
//   3 the address of a function that yields the CPU   4 the number of this loop's first task
//   5 the tasks it has claimed in this loop   6 the shares it has found empty in this loop
// The team's counters lie 128 bytes apart: the tasks done, and then each share's next task.

// The next task of a loop, or -1 once all of them are done.
func.func private @optpy_claim_task(%thread: memref<16xi64>, %tasks: index) -> index
    attributes {llvm.bareptr, llvm.linkage = #llvm.linkage<internal>, llvm.no_inline, no_inline} {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %none = arith.constant -1 : index
  %index_at = arith.constant 0 : index
  %helpers_at = arith.constant 1 : index
  %counters_at = arith.constant 2 : index
  %yield_at = arith.constant 3 : index
  %first_at = arith.constant 4 : index
  %claimed_at = arith.constant 5 : index
  %emptied_at = arith.constant 6 : index
  %count = arith.index_cast %tasks : index to i64
  %helpers = memref.load %thread[%helpers_at] : memref<16xi64>
  %claimed = memref.load %thread[%claimed_at] : memref<16xi64>
  %alone = arith.cmpi eq, %helpers, %zero : i64
  cf.cond_br %alone, ^alone, ^team

^alone:
  %more = arith.cmpi slt, %claimed, %count : i64
  cf.cond_br %more, ^take(%claimed : i64), ^leave

^team:
  %index = memref.load %thread[%index_at] : memref<16xi64>
  %first = memref.load %thread[%first_at] : memref<16xi64>
  %address = memref.load %thread[%counters_at] : memref<16xi64>
  %done = llvm.inttoptr %address : i64 to !llvm.ptr
  %threads = arith.addi %helpers, %one : i64
  %emptied_before = memref.load %thread[%emptied_at] : memref<16xi64>
  cf.br ^next_share(%emptied_before : i64)

// A thread starts with its own share, whose data it probably has in cache, and then steals.
^next_share(%emptied: i64):
  memref.store %emptied, %thread[%emptied_at] : memref<16xi64>
  %shares_left = arith.cmpi slt, %emptied, %threads : i64
  cf.cond_br %shares_left, ^share, ^report

^share:
  %turn = arith.addi %index, %emptied : i64
  %owner = arith.remui %turn, %threads : i64
  %successor = arith.addi %owner, %one : i64
  %start_scaled = arith.muli %owner, %count : i64
  %stop_scaled = arith.addi %start_scaled, %count : i64
  %start_here = arith.ceildivui %start_scaled, %threads : i64
  %stop_here = arith.ceildivui %stop_scaled, %threads : i64
  %start = arith.addi %first, %start_here : i64
  %stop = arith.addi %first, %stop_here : i64
  %counter = llvm.getelementptr %done[%successor] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<16 x i64>
  %emptied_next = arith.addi %emptied, %one : i64
  cf.br ^look

^look:
  %seen = llvm.load %counter atomic monotonic {alignment = 8 : i64} : !llvm.ptr -> i64
  %wanted = arith.maxsi %seen, %start : i64
  %available = arith.cmpi slt, %wanted, %stop : i64
  cf.cond_br %available, ^claim, ^next_share(%emptied_next : i64)

^claim:
  %after = arith.addi %wanted, %one : i64
  %exchange = llvm.cmpxchg %counter, %seen, %after monotonic monotonic : !llvm.ptr, i64
  %won = llvm.extractvalue %exchange[1] : !llvm.struct<(i64, i1)>
  %wanted_here = arith.subi %wanted, %first : i64
  cf.cond_br %won, ^take(%wanted_here : i64), ^look

^take(%task: i64):
  %claimed_now = arith.addi %claimed, %one : i64
  memref.store %claimed_now, %thread[%claimed_at] : memref<16xi64>
  %task_index = arith.index_cast %task : i64 to index
  return %task_index : index

^report:
  %done_before = llvm.atomicrmw add %done, %claimed release : !llvm.ptr, i64
  %end = arith.addi %first, %count : i64
  memref.store %end, %thread[%first_at] : memref<16xi64>
  memref.store %zero, %thread[%emptied_at] : memref<16xi64>
  cf.br ^wait(%zero : i64)

^wait(%spins: i64):
  %done_now = llvm.load %done atomic acquire {alignment = 8 : i64} : !llvm.ptr -> i64
  %finished = arith.cmpi sge, %done_now, %end : i64
  cf.cond_br %finished, ^leave, ^spin

// After some microseconds, the thread that holds the last task may well need this very core.
^spin:
  %patience = arith.constant 8000 : i64
  %spins_now = arith.addi %spins, %one : i64
  %patient = arith.cmpi slt, %spins, %patience : i64
  cf.cond_br %patient, ^wait(%spins_now : i64), ^yield

^yield:
  %yield_address = memref.load %thread[%yield_at] : memref<16xi64>
  %yield = llvm.inttoptr %yield_address : i64 to !llvm.ptr
  %ignored = llvm.call %yield() : !llvm.ptr, () -> i32
  cf.br ^wait(%spins : i64)

^leave:
  memref.store %zero, %thread[%claimed_at] : memref<16xi64>
  return %none : index
}
