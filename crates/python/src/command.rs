//! The command. See `python/toolbatch/_command/main.py`.

use pyo3::{prelude::*, types::PyString};
use toolbatch::command::{self, Action, Event, FileFacts, Terminals};

use crate::{boundary::without_panic, shell::shell_analysis, text::mended};

/// An argument or a file's name may hold bytes that are no text.
fn texts(strings: &[Bound<PyString>]) -> PyResult<Vec<String>> {
    strings.iter().map(|string| Ok(mended(string)?.0)).collect()
}

#[pyclass(unsendable)]
pub struct Command(command::Command);

impl Command {
    fn handle(&mut self, event: Event) -> PyResult<()> {
        without_panic(|| {
            self.0.handle(event);
            Ok(())
        })
    }
}

#[pymethods]
impl Command {
    #[new]
    fn new(words: Vec<Bound<PyString>>, stdin: bool, stdout: bool, stderr: bool) -> PyResult<Self> {
        let terminals = Terminals { stdin, stdout, stderr };
        without_panic(|| {
            let command = command::Command::new(&texts(&words)?, terminals);
            Ok(Self(command.with_shell(Box::new(shell_analysis()))))
        })
    }

    /// The name of the next action, and its path, bytes and status.
    fn poll(&mut self) -> PyResult<(&'static str, Option<String>, Vec<u8>, u8)> {
        without_panic(|| {
            Ok(match self.0.poll() {
                Action::Open(path) => ("open", Some(path), Vec::new(), 0),
                Action::Read => ("read", None, Vec::new(), 0),
                Action::Print(bytes) => ("print", None, bytes, 0),
                Action::PrintError(bytes) => ("print_error", None, bytes, 0),
                Action::Replace { bytes, backup } => ("replace", backup, bytes, 0),
                Action::Exit(status) => ("exit", None, Vec::new(), status),
            })
        })
    }

    fn opened(&mut self, is_ordinary: bool, size: u64, is_writable: bool, links: u64) -> PyResult<()> {
        self.handle(Event::Opened(FileFacts { is_ordinary, size, is_writable, links }))
    }

    fn folder(&mut self, names: Vec<Bound<PyString>>) -> PyResult<()> {
        self.handle(Event::Folder(&texts(&names)?))
    }

    fn read(&mut self, bytes: &[u8]) -> PyResult<()> {
        self.handle(Event::Bytes(bytes))
    }

    fn replaced(&mut self, outcome: &str) -> PyResult<()> {
        self.handle(match outcome {
            "changed" => Event::Changed,
            "backup_exists" => Event::BackupExists,
            _ => Event::Replaced,
        })
    }

    fn failed(&mut self, reason: &str) -> PyResult<()> {
        self.handle(Event::Failed(reason))
    }

    fn output_lost(&mut self, reason: &str, is_closed_pipe: bool) -> PyResult<()> {
        self.handle(Event::OutputLost { reason, is_closed_pipe })
    }
}
