//! `toolbatch check`. A log is printed as it is read.

use std::mem::{replace, take};

use super::{
    arguments::Arguments,
    console::{Console, Status},
    job::{File, Job, Replacement, Started},
    render::{self, display_name, indented, json, json_of_file},
};
use crate::{
    Error, ErrorCode, Input, LogEntry, Options, Report, RuleId, Totals,
    input::{Entry, LogStream, Window, mentions_history, too_large},
    json::quote,
    ops::subject::{Reading, Request},
    wording::counted,
};

pub(super) fn start(arguments: Arguments) -> Started {
    let files = arguments.files();
    let printer = Printer { is_json: arguments.json, ..Printer::default() };
    Ok((Box::new(Check { options: arguments.options, stream: LogStream::new(), printer }), files))
}

struct Check {
    options: Options,
    stream: LogStream,
    printer: Printer,
}

impl Job for Check {
    fn takes_folders(&self) -> bool {
        true
    }

    fn read(&mut self, file: &mut File, bytes: &[u8], console: &mut Console) -> Result<(), Error> {
        let Self { options, stream, printer } = self;
        stream.push(bytes, &mut |entry: Entry, window: Window| {
            printer.request(file, &Request::of(entry, options), window, console)
        });
        if stream.is_overfull() { Err(too_large()) } else { Ok(()) }
    }

    fn end(&mut self, file: &File, console: &mut Console) -> Result<Option<Replacement>, Error> {
        let (mut stream, Self { options, printer, .. }) = (replace(&mut self.stream, LogStream::new()), self);
        let Some(bytes) = stream.whole() else {
            stream.finish(&mut |entry: Entry, window: Window| {
                printer.request(file, &Request::of(entry, options), window, console)
            });
            if printer.log.requests == 0 && !file.is_found {
                return Err(Error::new(ErrorCode::NoMessages, "Found no request in the input."));
            }
            printer.end_log(file, console);
            return Ok(None);
        };
        let outcome = Reading::of(Input::Bytes(bytes), options).and_then(|reading| {
            if reading.only()?.is_some() {
                printer.history(file, &reading.report()?, bytes, console);
            } else {
                reading
                    .requests
                    .iter()
                    .for_each(|request| printer.request(file, request, Window { bytes, offset: 0 }, console));
                printer.end_log(file, console);
            }
            Ok(None)
        });
        // A folder has other files too.
        let is_other_file = |error: &Error| {
            error.code == ErrorCode::NoMessages || !mentions_history(&render::text_of(bytes, bytes))
        };
        if file.is_found && outcome.as_ref().is_err_and(is_other_file) {
            printer.other_files += 1;
            return Ok(None);
        }
        outcome
    }

    fn fail(&mut self, file: &File, error: &Error, console: &mut Console) {
        self.stream = LogStream::new();
        self.printer.end_log(file, console);
        if !self.printer.is_json {
            return console.complain(&file.path, error);
        }
        console.raise(Status::Failed);
        let failure = json_of_file(&file.path, &format!("{{\"ok\":false,\"error\":{}}}", json(error)));
        self.printer.element(&indented(&failure, 1), console);
    }

    fn finish(&mut self, console: &mut Console) {
        let Printer { is_json, elements, all, has_many, other_files, .. } = &self.printer;
        if *is_json {
            console.print(if *elements == 0 { "[]\n" } else { "\n]\n" });
        } else if *has_many && all.requests > 0 {
            let others = if *other_files == 0 {
                String::new()
            } else {
                format!("; {} without a history", counted(*other_files, "file"))
            };
            console.print(&format!("\nIn all: {}{others}\n{}", all.verdict(), render::totals(&all.totals)));
        }
        if all.requests == 0 && console.status == Status::Clean {
            console.fail("found no history in the folder");
        }
    }
}

#[derive(Default)]
struct Tally {
    requests: usize,
    faulty: usize,
    totals: Totals,
}

impl Tally {
    fn add(&mut self, report: &Report) {
        self.requests += 1;
        self.faulty += usize::from(!report.ok);
        self.totals.add(report);
    }

    fn verdict(&self) -> String {
        format!("{}, {} with errors", counted(self.requests, "request"), self.faulty)
    }
}

#[derive(Default)]
struct Printer {
    is_json: bool,
    /// How many files the list of JSON has so far.
    elements: usize,
    log: Tally,
    all: Tally,
    /// Whether there was a log or a folder, which call for totals.
    has_many: bool,
    other_files: usize,
}

impl Printer {
    fn element(&mut self, json: &str, console: &mut Console) {
        console.print(if self.elements == 0 { "[\n  " } else { ",\n  " });
        console.print(json);
        self.elements += 1;
    }

    fn history(&mut self, file: &File, report: &Report, bytes: &[u8], console: &mut Console) {
        console.judge(report.ok);
        self.all.add(report);
        self.has_many |= file.is_found;
        if self.is_json {
            return self.element(&indented(&json_of_file(&file.path, &json(report)), 1), console);
        }
        let name = display_name(&file.path);
        console.print(
            &(render::diagnostics(&name, bytes, &report.diagnostics) + &render::summary(&name, report)),
        );
    }

    fn request(&mut self, file: &File, request: &Request, window: Window, console: &mut Console) {
        let mut entry = LogEntry::of(request);
        console.judge(entry.report.ok);
        if entry.report.diagnostics.iter().any(|diagnostic| diagnostic.rule == RuleId::Unreadable) {
            console.raise(Status::Failed);
        }
        self.has_many = true;
        self.all.add(&entry.report);
        self.log.add(&entry.report);
        if !self.is_json {
            return console.print(&render::diagnostics(
                &display_name(&file.path),
                window.bytes,
                &entry.report.diagnostics,
            ));
        }
        if self.log.requests == 1 {
            self.element(
                &format!("{{\n    \"file\": {},\n    \"entries\": [", indented(&quote(&file.path), 0)),
                console,
            );
        }
        shift_spans(&mut entry.report, usize::try_from(window.offset).unwrap_or(usize::MAX));
        console.print(if self.log.requests == 1 { "\n      " } else { ",\n      " });
        console.print(&indented(&json(&entry), 3));
    }

    fn end_log(&mut self, file: &File, console: &mut Console) {
        let log = take(&mut self.log);
        if log.requests == 0 {
            return;
        }
        console.print(&if self.is_json {
            format!(
                "\n    ],\n    \"ok\": {},\n    \"totals\": {}\n  }}",
                log.faulty == 0,
                indented(&json(&log.totals), 2)
            )
        } else {
            format!("{}: {}\n", display_name(&file.path), log.verdict())
        });
    }
}

/// Makes spans count from the start of the file.
fn shift_spans(report: &mut Report, offset: usize) {
    for diagnostic in &mut report.diagnostics {
        let related = diagnostic.related.iter_mut().flat_map(|place| &mut place.span);
        for span in related.chain(&mut diagnostic.span) {
            (span.start, span.end) = (span.start.saturating_add(offset), span.end.saturating_add(offset));
        }
    }
}
