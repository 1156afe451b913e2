//! The one engine of the process, and the call that the running code is inside.

use std::{
    cell::Cell,
    sync::{LazyLock, Mutex, PoisonError},
    task::Waker,
    time::{self, SystemTime},
};

use rustc_hash::FxHashMap;

use crate::{
    batch::{BatchId, CallId, Instant},
    machine::{Disk, Engine},
};

pub(super) struct Process {
    pub engine: Engine,
    pub wakers: FxHashMap<BatchId, Waker>,
}

static PROCESS: LazyLock<Mutex<Process>> =
    LazyLock::new(|| Mutex::new(Process { engine: Engine::new(Disk), wakers: FxHashMap::default() }));

thread_local! {
    static ENCLOSING: Cell<Option<CallId>> = const { Cell::new(None) };
}

/// No tool runs inside `work`, so the lock is never held for long.
pub(super) fn with_process<T>(work: impl FnOnce(&mut Process) -> T) -> T {
    work(&mut PROCESS.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Has each batch poll that another has made room for.
pub(super) fn wake_others() {
    let wakers = with_process(|Process { engine, wakers }| {
        std::iter::from_fn(|| engine.poll_woken(now()))
            .filter_map(|id| wakers.get(&id).cloned())
            .collect::<Vec<_>>()
    });
    wakers.into_iter().for_each(Waker::wake);
}

/// Since 1970, on a steady clock.
pub(super) fn now() -> Instant {
    static START: LazyLock<(SystemTime, time::Instant)> =
        LazyLock::new(|| (SystemTime::now(), time::Instant::now()));
    let since_epoch = START.0.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default() + START.1.elapsed();
    (since_epoch.as_secs_f64() * 1000.0).into()
}

pub(super) fn enclosing_call() -> Option<CallId> {
    ENCLOSING.get()
}

pub(super) fn inside<T>(call: CallId, work: impl FnOnce() -> T) -> T {
    let outer = ENCLOSING.replace(Some(call));
    let result = work();
    ENCLOSING.set(outer);
    result
}
