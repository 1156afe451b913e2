//! What a shell command reads and writes.

use std::{cell::RefCell, sync::Mutex};

use pyo3::prelude::*;
use toolbatch::profile::Effects;

use crate::boundary::{lock, read, without_panic};

/// In the form that core's `profile` takes.
pub fn shell_analysis() -> impl Fn(&str, Option<&str>) -> Option<Effects> {
    let shell = RefCell::new(toolbatch_shell::Shell::default());
    move |command, folder| {
        let effects = shell.borrow_mut().effects(command, folder).ok()?;
        Some(Effects { reads: effects.reads, writes: effects.writes })
    }
}

#[pyclass(frozen)]
#[derive(Default)]
pub struct Shell(Mutex<toolbatch_shell::Shell>);

#[pymethods]
impl Shell {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// What a command, given as a JSON string, reads and writes.
    fn effects(
        &self,
        py: Python,
        command: &str,
        folder: Option<&str>,
    ) -> PyResult<Option<(Vec<String>, Vec<String>)>> {
        let command: String = read(command, "command")?;
        let effects = without_panic(|| Ok(lock(py, &self.0).effects(&command, folder)))?;
        Ok(effects.ok().map(|effects| (effects.reads, effects.writes)))
    }
}
