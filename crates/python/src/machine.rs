//! The engine, its loops, and what else a batch needs. Any thread may call them.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{self, SystemTime},
};

use pyo3::{prelude::*, sync::MutexExt};
use toolbatch::{
    Toolset,
    batch::{BatchId, Instant},
    machine::{self, Disk, Event, LoopEvent, Output},
};

use crate::boundary::{detach_if_long, raise, read, without_panic, write};

/// No Python code runs under one of these locks.
fn lock<'m, T>(py: Python, mutex: &'m Mutex<T>) -> MutexGuard<'m, T> {
    mutex.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
}

#[pyclass(frozen)]
pub struct Toolbox(Arc<machine::Toolbox>);

#[pymethods]
impl Toolbox {
    #[new]
    fn new(tools: &str) -> PyResult<Self> {
        without_panic(|| machine::Toolbox::new(read(tools, "tool")?).map(Self).map_err(raise))
    }
}

#[pyclass(frozen)]
pub struct Engine {
    machine: Mutex<machine::Engine>,
    started: (SystemTime, time::Instant),
}

impl Engine {
    /// Since 1970, on a steady clock.
    fn now(&self) -> Instant {
        let (date, start) = self.started;
        let since_epoch = date.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default() + start.elapsed();
        (since_epoch.as_secs_f64() * 1000.0).into()
    }

    fn with<T>(&self, py: Python, work: impl FnOnce(&mut machine::Engine) -> T) -> PyResult<T> {
        without_panic(|| Ok(work(&mut lock(py, &self.machine))))
    }

    /// For work that grows with a number of bytes.
    fn with_long<T: Send>(
        &self,
        py: Python,
        bytes: usize,
        work: impl Send + FnOnce(&mut machine::Engine) -> T,
    ) -> PyResult<T> {
        self.with(py, |engine| detach_if_long(py, bytes, || work(engine)))
    }

    fn tell(&self, py: Python, batch: BatchId, bytes: usize, event: Event) -> PyResult<()> {
        self.with_long(py, bytes, |engine| engine.handle(batch, event, self.now()))
    }
}

#[pymethods]
impl Engine {
    #[new]
    fn new() -> Self {
        let started = (SystemTime::now(), time::Instant::now());
        Self { machine: Mutex::new(machine::Engine::for_host(Disk)), started }
    }

    fn open(&self, py: Python, toolbox: &Toolbox, options: &str, within: Option<&Loop>) -> PyResult<BatchId> {
        let options = read(options, "options")?;
        let surroundings = within.map(|within| lock(py, &within.0).surroundings()).unwrap_or_default();
        self.with(py, |engine| engine.open(&toolbox.0, options, surroundings))?.map_err(raise)
    }

    fn reply(&self, py: Python, batch: BatchId, json: &str) -> PyResult<()> {
        self.tell(py, batch, json.len(), Event::Reply(json))
    }

    fn chunk(&self, py: Python, batch: BatchId, bytes: &[u8]) -> PyResult<()> {
        self.tell(py, batch, bytes.len(), Event::Bytes(bytes))
    }

    fn streamed(&self, py: Python, batch: BatchId, json: &str) -> PyResult<()> {
        self.tell(py, batch, json.len(), Event::Streamed(json))
    }

    fn end(&self, py: Python, batch: BatchId) -> PyResult<()> {
        self.tell(py, batch, 0, Event::End)
    }

    fn described(&self, py: Python, batch: BatchId, place: usize, json: &str) -> PyResult<()> {
        self.tell(py, batch, json.len(), Event::Described(place, read(json, "declaration")?))
    }

    fn decided(&self, py: Python, batch: BatchId, place: usize, json: &str) -> PyResult<()> {
        self.tell(py, batch, json.len(), Event::Decided(place, read(json, "decision")?))
    }

    fn settled(
        &self,
        py: Python,
        batch: BatchId,
        place: usize,
        ok: bool,
        json: Option<String>,
    ) -> PyResult<()> {
        let bytes = json.as_ref().map_or(0, String::len);
        let output = json.map_or(Output::Nothing, Output::Json);
        let event = if ok { Event::Returned(place, output) } else { Event::Threw(place, output) };
        self.tell(py, batch, bytes, event)
    }

    fn cancel(&self, py: Python, batch: BatchId) -> PyResult<()> {
        self.tell(py, batch, 0, Event::Cancel)
    }

    fn handle_timeout(&self, py: Python) -> PyResult<()> {
        self.with(py, |engine| engine.handle_timeout(self.now()))
    }

    fn poll(&self, py: Python, batch: BatchId) -> PyResult<Option<String>> {
        self.with(py, |engine| engine.poll(batch, self.now()).map(|action| write(&action)))
    }

    fn poll_woken(&self, py: Python) -> PyResult<Vec<BatchId>> {
        self.with(py, |engine| std::iter::from_fn(|| engine.poll_woken(self.now())).collect())
    }

    /// When the timer is due, and the seconds until then.
    fn poll_timeout(&self, py: Python) -> PyResult<Option<(f64, f64)>> {
        let due = self.with(py, |engine| engine.poll_timeout())?;
        Ok(due.map(|due| (due.millis(), (due.millis() - self.now().millis()) / 1000.0)))
    }

    fn may_write(&self, py: Python, batch: BatchId, place: usize) -> PyResult<bool> {
        self.with(py, |engine| engine.may_write(batch, place))
    }

    /// `bytes` is about the size of the batch's outputs.
    fn conclude(&self, py: Python, batch: BatchId, bytes: usize, within: Option<&Loop>) -> PyResult<String> {
        // Every output is handed over, so none is held.
        let concluded = self.with_long(py, bytes, |engine| engine.conclude(batch, &|_| String::new()))?;
        let conclusion = concluded.map_err(raise)?;
        if let Some(within) = within {
            within.handle(py, LoopEvent::Concluded(&conclusion))?;
        }
        Ok(write(&conclusion))
    }
}

#[pyclass(frozen)]
pub struct Loop(Mutex<machine::Loop>);

impl Loop {
    fn handle(&self, py: Python, event: LoopEvent) -> PyResult<()> {
        without_panic(|| lock(py, &self.0).handle(event).map_err(raise))
    }
}

#[pymethods]
impl Loop {
    #[new]
    fn new(py: Python, opening: &str, options: &str, engine: &Engine) -> PyResult<Self> {
        let (opening, options) = (read(opening, "request")?, read(options, "options")?);
        engine.with(py, |engine| Self(Mutex::new(machine::Loop::new(opening, options, engine))))
    }

    fn poll(&self, py: Python) -> Option<String> {
        lock(py, &self.0).poll().map(|action| write(&action))
    }

    fn failed(&self, py: Python, body: &str) -> PyResult<()> {
        self.handle(py, LoopEvent::Failed(body))
    }

    fn steered(&self, py: Python, steering: &str) -> PyResult<()> {
        self.handle(py, LoopEvent::Steered(read(steering, "answer of `on_turn`")?))
    }

    fn summary(&self, py: Python) -> PyResult<String> {
        without_panic(|| Ok(write(&lock(py, &self.0).summary())))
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

#[pyfunction]
pub fn toolset_type(name: &str) -> Option<&'static str> {
    Toolset::named(name).map(|toolset| toolset.definition_type())
}

#[pyfunction]
pub fn mcp_tool_name(name: &str) -> String {
    machine::mcp::tool_name(name)
}

#[pyfunction]
pub fn mcp_output(py: Python, result: &str) -> PyResult<String> {
    without_panic(|| Ok(detach_if_long(py, result.len(), || machine::mcp::output(result))))
}

/// The messages as JSON, and whether the dialect answers with one.
#[pyfunction]
pub fn assemble(py: Python, reply: &str, outcomes: &str, most: Option<usize>) -> PyResult<(String, bool)> {
    without_panic(|| {
        detach_if_long(py, reply.len() + outcomes.len(), || {
            let outcomes: Vec<_> = read(outcomes, "outcomes")?;
            let answered = toolbatch::host::assemble_for_host(reply, &outcomes, most).map_err(raise)?;
            Ok((format!("[{}]", answered.messages.join(",")), answered.dialect.answers_with_one_message()))
        })
    })
}
