//! Builds an edited history from core's patch, sharing all that did not change. See `crates/core/src/json/patch.rs`.

use pyo3::{
    prelude::*,
    types::{PyDict, PyList},
};

use crate::{outline::Outlined, value::Value};

pub fn apply<'py>(py: Python<'py>, patch: &str, input: &Outlined) -> PyResult<Bound<'py, PyAny>> {
    // New values are part of the patch, and Python's reader keeps their numbers exact.
    build(&py.import("toolbatch._objects")?.call_method1("loads", (patch,))?, input)
}

fn build<'py>(patch: &Bound<'py, PyAny>, input: &Outlined) -> PyResult<Bound<'py, PyAny>> {
    match Value::of(patch) {
        Value::Int(node) => Ok(input.object(patch.py(), node.extract()?)),
        Value::List(items) => build_list(items, input),
        Value::Dict(fields) => match fields.get_item("members")? {
            Some(members) => {
                like_original(build_dict(members.cast()?, input)?, fields.get_item("of")?, input)
            }
            None => patch.get_item("value"),
        },
        _ => Ok(patch.clone()),
    }
}

/// An edited dict, or else what Python makes of an edit of the object at the node `original`.
fn like_original<'py>(
    fields: Bound<'py, PyAny>,
    original: Option<Bound<'py, PyAny>>,
    input: &Outlined,
) -> PyResult<Bound<'py, PyAny>> {
    let Some(node) = original else { return Ok(fields) };
    let original = input.object(fields.py(), node.extract()?);
    if original.is_instance_of::<PyDict>() {
        return Ok(fields);
    }
    fields.py().import("toolbatch._langchain")?.call_method1("edited", (original, fields))
}

fn build_list<'py>(items: &Bound<'py, PyList>, input: &Outlined) -> PyResult<Bound<'py, PyAny>> {
    let list = PyList::empty(items.py());
    for item in items {
        if !item.is_instance_of::<PyDict>() || !item.contains("from")? {
            list.append(build(&item, input)?)?;
            continue;
        }
        let mut node = item.get_item("from")?.extract()?;
        for _ in 0..item.get_item("count")?.extract::<usize>()? {
            list.append(input.object(items.py(), node))?;
            node = input.next_sibling(node);
        }
    }
    Ok(list.into_any())
}

fn build_dict<'py>(members: &Bound<'py, PyList>, input: &Outlined) -> PyResult<Bound<'py, PyAny>> {
    let dict = PyDict::new(members.py());
    let mut parts = members.iter();
    while let (Some(name), Some(member)) = (parts.next(), parts.next()) {
        dict.set_item(build(&name, input)?, build(&member, input)?)?;
    }
    Ok(dict.into_any())
}
