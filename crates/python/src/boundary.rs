//! What every call from Python needs: errors as `ToolbatchError`, no panic, and the GIL only when it must.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Mutex, MutexGuard, PoisonError},
};

use pyo3::{marker::Ungil, prelude::*, sync::MutexExt};
use serde::{Serialize, de::DeserializeOwned};
use toolbatch::{Error, ErrorCode};

pyo3::import_exception!(toolbatch._errors, ToolbatchError);

/// Getting the GIL back from a busy thread takes 5 ms, so work on fewer bytes than this keeps it.
const LONG_WORK: usize = 1 << 18;

pub fn raise(Error { code, message, line, column }: Error) -> PyErr {
    let code = write(&code).trim_matches('"').to_owned();
    ToolbatchError::new_err((code, message, line, column))
}

pub fn past_limit(message: String) -> PyErr {
    raise(Error::new(ErrorCode::Limit, message))
}

pub fn without_panic<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let reason = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        let message = format!("toolbatch failed unexpectedly: {}.", reason.unwrap_or("no reason was given"));
        Err(ToolbatchError::new_err(("internal", message)))
    })
}

/// Lets other threads run during work on this many bytes, if that is long.
pub fn detach_if_long<T: Ungil>(py: Python, bytes: usize, work: impl Ungil + FnOnce() -> T) -> T {
    if bytes < LONG_WORK { work() } else { py.detach(work) }
}

/// No Python code runs under one of these locks.
pub fn lock<'m, T>(py: Python, mutex: &'m Mutex<T>) -> MutexGuard<'m, T> {
    mutex.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
}

pub fn write(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

pub fn read<T: DeserializeOwned>(json: &str, what: &str) -> PyResult<T> {
    serde_json::from_str(json).map_err(|error| {
        // A place in JSON that the caller never wrote would only mislead.
        let placed = error.to_string();
        let reason = placed.rsplit_once(" at line ").map_or(&*placed, |(reason, _)| reason);
        raise(Error::new(ErrorCode::InvalidArgument, format!("Invalid {what}: {reason}.")))
    })
}
