//! What core knows of tools and their outputs outside a running batch.

use pyo3::prelude::*;
use toolbatch::{Toolset, host::assemble_for_host, machine::mcp};

use crate::boundary::{detach_if_long, raise, read, without_panic};

#[pyfunction]
pub fn toolset_type(name: &str) -> Option<&'static str> {
    Toolset::named(name).map(|toolset| toolset.definition_type())
}

#[pyfunction]
pub fn mcp_tool_name(name: &str) -> String {
    mcp::tool_name(name)
}

#[pyfunction]
pub fn mcp_output(py: Python, result: &str) -> PyResult<String> {
    without_panic(|| Ok(detach_if_long(py, result.len(), || mcp::output(result))))
}

/// The messages as JSON, and whether the dialect answers with one.
#[pyfunction]
pub fn assemble(
    py: Python,
    reply: &str,
    outcomes: &str,
    max_output_bytes: Option<usize>,
) -> PyResult<(String, bool)> {
    without_panic(|| {
        detach_if_long(py, reply.len() + outcomes.len(), || {
            let outcomes: Vec<_> = read(outcomes, "outcomes")?;
            let answered = assemble_for_host(reply, &outcomes, max_output_bytes).map_err(raise)?;
            let messages = format!("[{}]", answered.messages.join(","));
            Ok((messages, answered.dialect.answers_with_one_message()))
        })
    })
}
