//! The call `usage`.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

use serde_json::json;
use tokio::runtime::Handle;

use crate::{Failure, Outcome};

const MILLIS_PER_TICK: u64 = 10;

static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);
static RUNTIMES: Mutex<Vec<Weak<Handle>>> = Mutex::new(Vec::new());

struct CountingAllocator;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

// SAFETY: each method passes its arguments on to the system allocator unchanged.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE_BYTES.fetch_add(layout.size(), Relaxed);
        System.alloc(layout)
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        LIVE_BYTES.fetch_add(layout.size(), Relaxed);
        System.alloc_zeroed(layout)
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        LIVE_BYTES.fetch_add(new_size.wrapping_sub(layout.size()), Relaxed);
        System.realloc(block, layout, new_size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Relaxed);
        System.dealloc(block, layout)
    }
}

/// Counts a runtime's tasks for as long as the returned value lives.
pub fn count_tasks_of(runtime: Handle) -> Arc<Handle> {
    let runtime = Arc::new(runtime);
    let mut runtimes = RUNTIMES.lock().unwrap();
    runtimes.retain(|other| other.strong_count() > 0);
    runtimes.push(Arc::downgrade(&runtime));
    runtime
}

pub fn measure() -> Outcome {
    let runtimes = RUNTIMES.lock().unwrap();
    let tasks: usize = runtimes.iter().flat_map(Weak::upgrade).map(|runtime| runtime.metrics().num_alive_tasks()).sum();
    let cpu = cpu_millis().ok_or_else(|| Failure::Driver("cannot read /proc/self/stat".into()))?;
    Ok(json!({"tasks": tasks, "heap_bytes": LIVE_BYTES.load(Relaxed), "cpu_ms": cpu}))
}

/// User and system time are the 12th and 13th fields after the name.
fn cpu_millis() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/stat").ok()?;
    let times = status.rsplit_once(") ")?.1.split(' ').skip(11).take(2);
    Some(times.map(|ticks| ticks.parse::<u64>().ok()).sum::<Option<u64>>()? * MILLIS_PER_TICK)
}
