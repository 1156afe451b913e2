//! Profiling, with the shell analysis built in.

use pyo3::prelude::*;
use toolbatch::{Options, profile::Tools};

use crate::{
    boundary::{read, without_panic, write},
    shell::shell_analysis,
    subject::Subject,
};

/// `describe` is core's `profile::Host`, and answers with JSON.
#[pyfunction]
pub fn profile(history: &Bound<PyAny>, options: &str, describe: Option<Py<PyAny>>) -> PyResult<String> {
    without_panic(|| {
        let options: Options = read(options, "options")?;
        let subject = Subject::of(history)?;
        let asks_often = describe.is_some() || subject.is_objects();
        let mut found = subject.read_asking(asks_often, |input, answers| {
            let host = |name: &str, input: &str, folder: Option<&str>| {
                let describe = describe.as_ref()?;
                answers.give(None, || {
                    let json: Option<String> =
                        Python::attach(|py| describe.call1(py, (name, input, folder))?.extract(py))?;
                    json.map(|json| read(&json, "declaration")).transpose()
                })
            };
            let tools = Tools { declared: &[], shell: Some(&shell_analysis()), host: Some(&host) };
            toolbatch::profile(input, &options, &tools)
        })?;
        let of_missed = found.missed.iter_mut().map(|run| &mut run.span);
        let of_races = found.races.iter_mut().map(|race| &mut race.span);
        subject.index_spans(of_missed.chain(of_races).flatten())?;
        Ok(write(&found))
    })
}
