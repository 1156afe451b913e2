//! Checking, repairing, trimming, explaining and guarding. An edited history comes beside its result's JSON.

use pyo3::prelude::*;
use toolbatch::{
    Budget, Options,
    machine::{
        Opening,
        guard::{self, Action, Event, Head},
        mend_request,
    },
};

use crate::{
    boundary::{detach_if_long, read, without_panic, write},
    subject::Subject,
    text::{Indexes, spans_of},
};

type Edited<'py> = (String, Bound<'py, PyAny>);

#[pyfunction]
pub fn check(history: &Bound<PyAny>, options: &str) -> PyResult<String> {
    without_panic(|| {
        let (options, subject): (Options, _) = (read(options, "options")?, Subject::of(history)?);
        let mut report = subject.read(|input| toolbatch::check(input, &options))?;
        subject.index_spans(spans_of(&mut report.diagnostics))?;
        Ok(write(&report))
    })
}

#[pyfunction]
pub fn check_log(log: &Bound<PyAny>, options: &str) -> PyResult<String> {
    without_panic(|| {
        let (options, subject): (Options, _) = (read(options, "options")?, Subject::of(log)?);
        let mut report = subject.read(|input| toolbatch::check_log(input, &options))?;
        subject.index_spans(
            report.entries.iter_mut().flat_map(|entry| spans_of(&mut entry.report.diagnostics)),
        )?;
        Ok(write(&report))
    })
}

#[pyfunction]
pub fn repair<'py>(history: &Bound<'py, PyAny>, options: &str) -> PyResult<Edited<'py>> {
    without_panic(|| {
        let (options, subject): (Options, _) = (read(options, "options")?, Subject::of(history)?);
        let mut repaired = subject.read(|input| toolbatch::repair(input, &options))?;
        let output = subject.take(&mut repaired.output)?;
        if let (Ok(text), false) = (output.cast(), repaired.report.diagnostics.is_empty()) {
            Indexes::of(text)?.apply(spans_of(&mut repaired.report.diagnostics));
        }
        Ok((write(&repaired), output))
    })
}

/// `max_tokens` comes with the function that counts those of one message, given as JSON.
#[pyfunction]
pub fn trim<'py>(
    history: &Bound<'py, PyAny>,
    options: &str,
    max_messages: Option<usize>,
    max_bytes: Option<usize>,
    max_tokens: Option<(f64, Py<PyAny>)>,
) -> PyResult<Edited<'py>> {
    without_panic(|| {
        let (options, subject): (Options, _) = (read(options, "options")?, Subject::in_full(history)?);
        let asks_often = max_tokens.is_some() || max_bytes.is_some() && subject.is_objects();
        let mut trimmed = subject.read_asking(asks_often, |input, answers| {
            let budget = Budget { max_messages, max_bytes, max_tokens: None };
            let Some((most, counter)) = &max_tokens else { return toolbatch::trim(input, budget, &options) };
            let count = |message: &str| {
                answers.give(0.0, || Python::attach(|py| counter.call1(py, (message,))?.extract(py)))
            };
            toolbatch::trim(input, Budget { max_tokens: Some((*most, &count)), ..budget }, &options)
        })?;
        let output = subject.take(&mut trimmed.output)?;
        Ok((write(&trimmed), output))
    })
}

/// `error` is a JSON string.
#[pyfunction]
pub fn explain(py: Python, error: &str, history: Option<&Bound<PyAny>>, options: &str) -> PyResult<String> {
    without_panic(|| {
        let (error, options): (String, Options) = (read(error, "error")?, read(options, "options")?);
        let Some(history) = history else {
            return Ok(write(&detach_if_long(py, error.len(), || toolbatch::explain(&error, None))));
        };
        let subject = Subject::of(history)?;
        let mut found = subject.read(|input| Ok(toolbatch::explain_in(&error, input, &options)))?;
        if let Some(explanation) = &mut found {
            subject.index_spans(spans_of(&mut explanation.diagnostics))?;
        }
        Ok(write(&found))
    })
}

#[pyfunction]
pub fn stats(replies: &Bound<PyAny>) -> PyResult<String> {
    without_panic(|| Ok(write(&Subject::of(replies)?.read(|input| toolbatch::stats(input))?)))
}

#[pyfunction]
pub fn rules() -> String {
    write(&toolbatch::RULES)
}

#[pyfunction]
pub fn opening(request: &Bound<PyAny>) -> PyResult<String> {
    without_panic(|| Ok(write(&Subject::of(request)?.read(Opening::read)?)))
}

#[pyfunction]
pub fn mend<'py>(request: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    without_panic(|| {
        let subject = Subject::of(request)?;
        subject.take(&mut subject.read(mend_request)?)
    })
}

#[pyclass(frozen)]
pub struct Guard {
    mode: guard::Mode,
    options: Options,
}

#[pymethods]
impl Guard {
    #[new]
    fn new(refuses: bool, options: &str) -> PyResult<Self> {
        let mode = if refuses { guard::Mode::Throw } else { guard::Mode::Repair };
        Ok(Self { mode, options: read(options, "options")? })
    }

    /// The action, and the body to send. `refusal` is what the API said of the repaired request.
    fn judge<'py>(
        &self,
        method: String,
        url: String,
        body: &Bound<'py, PyAny>,
        refusal: Option<&str>,
    ) -> PyResult<Edited<'py>> {
        without_panic(|| {
            // A middleware runs before the request is signed, so its headers do not matter.
            let head = Head { method, url, headers: Vec::new() };
            let Some(guard) = guard::Guard::new(&head, self.mode, &self.options) else {
                return Ok((write(&Action::Pass), body.clone()));
            };
            let subject = Subject::of(body)?;
            let mut action = subject.read(|body| {
                Ok(guard
                    .handle(refusal.map_or(Event::Outgoing(body), |error| Event::Refused { body, error })))
            })?;
            let output = match &mut action {
                Action::Send(repaired) => subject.take(&mut repaired.output)?,
                _ => body.clone(),
            };
            Ok((write(&action), output))
        })
    }
}
