//! A Python object as one of JSON's kinds of value.

use pyo3::{
    prelude::*,
    sync::PyOnceLock,
    types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString},
};
use toolbatch::limits::MAX_DEPTH;

use crate::boundary::past_limit;

pub enum Value<'a, 'py> {
    Null,
    Bool(bool),
    Int(&'a Bound<'py, PyInt>),
    Float(f64),
    Text(&'a Bound<'py, PyString>),
    List(&'a Bound<'py, PyList>),
    Dict(&'a Bound<'py, PyDict>),
    /// Python must convert it first.
    Other,
}

impl<'a, 'py> Value<'a, 'py> {
    /// In the stable ABI only an exact type can be tested without a call, so the common ones go first.
    #[inline(always)]
    pub fn of(object: &'a Bound<'py, PyAny>) -> Self {
        if let Ok(text) = object.cast_exact() {
            Self::Text(text)
        } else if let Ok(dict) = object.cast_exact() {
            Self::Dict(dict)
        } else if let Ok(list) = object.cast_exact() {
            Self::List(list)
        } else {
            Self::of_rarer_type(object)
        }
    }

    /// A subclass of `dict` or `list` may keep its items elsewhere, so it is left to Python.
    fn of_rarer_type(object: &'a Bound<'py, PyAny>) -> Self {
        if object.is_none() {
            Self::Null
        } else if let Ok(truth) = object.cast::<PyBool>() {
            Self::Bool(truth.is_true())
        } else if let Ok(int) = object.cast() {
            Self::Int(int)
        } else if let Ok(text) = object.cast() {
            Self::Text(text)
        } else if let Ok(float) = object.cast::<PyFloat>() {
            Self::Float(float.value())
        } else {
            Self::Other
        }
    }
}

/// The function that converts the other objects of a history or a reply.
pub fn as_data(py: Python<'_>) -> PyResult<&Bound<'_, PyAny>> {
    static AS_DATA: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    AS_DATA.import(py, "toolbatch._objects", "as_data")
}

#[inline(always)]
pub fn deeper(depth: usize) -> PyResult<usize> {
    if depth < MAX_DEPTH { Ok(depth + 1) } else { Err(too_deep()) }
}

#[cold]
fn too_deep() -> PyErr {
    past_limit(format!("The value contains itself, or is nested more than {MAX_DEPTH} levels deep."))
}
