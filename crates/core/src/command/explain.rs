//! `toolbatch explain`.

use super::{
    arguments::Arguments,
    console::{Console, Status},
    job::{File, Job, Replacement, Started},
    render::{self, display_name, indented, json, printable},
};
use crate::{Error, Explanation, Severity, explain_in, explain_paste};

pub(super) fn start(arguments: Arguments) -> Started {
    let (error, history) = match &arguments.words[1..] {
        [] => ("-", None),
        [error] => (&**error, None),
        [error, history] if error == "-" && history == "-" => {
            return Err("only one of the error and the history can come from standard input");
        }
        [error, history] => (&**error, Some(history.clone())),
        _ => return Err("put the error in quotes: toolbatch explain 'ERROR' [FILE]"),
    };
    let is_piped = error == "-";
    let has_history = history.is_some();
    let files = is_piped.then(|| "-".into()).into_iter().chain(history).collect();
    Ok((Box::new(Explain { error: (!is_piped).then(|| error.into()), has_history, arguments }), files))
}

struct Explain {
    arguments: Arguments,
    /// `None` until it has been read from standard input.
    error: Option<String>,
    has_history: bool,
}

impl Job for Explain {
    fn end(&mut self, file: &File, console: &mut Console) -> Result<Option<Replacement>, Error> {
        let options = &self.arguments.options;
        match &self.error {
            Some(error) => self.print(explain_in(error, &file.bytes[..], options), file, console),
            None if !self.has_history => self.print(explain_paste(&file.bytes[..], options), file, console),
            None if file.path == "-" => self.error = Some(render::text_of(&file.bytes, &file.bytes)),
            None => {}
        }
        Ok(None)
    }

    fn finish(&mut self, console: &mut Console) {
        if let Some(error) = self.error.as_ref().filter(|_| !self.has_history) {
            let file = File { path: "<error>".into(), bytes: error.clone().into(), ..File::default() };
            self.print(explain_paste(error, &self.arguments.options), &file, console);
        }
    }
}

impl Explain {
    /// `file` is what the explanation's places are in.
    fn print(&self, explanation: Option<Explanation>, file: &File, console: &mut Console) {
        if self.arguments.json {
            console.print(&(indented(&json(&explanation), 0) + "\n"));
        }
        let Some(Explanation { rule, about_history, cause, help, diagnostics, unreadable }) = explanation
        else {
            return console.fail("this is not an error about tools or messages that toolbatch knows");
        };
        console.judge(diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error));
        if unreadable.is_some() || !about_history {
            console.raise(Status::Failed);
        }
        if self.arguments.json {
            return;
        }
        console.print(&format!("{rule}\n\n{}\n\nhelp: {}\n", printable(&cause), printable(&help)));
        let name = display_name(&file.path);
        if !diagnostics.is_empty() {
            console.print(&format!("\n{}", render::diagnostics(&name, &file.bytes, &diagnostics)));
        } else if unreadable.is_some() || self.has_history && about_history {
            let reason = unreadable.as_deref().unwrap_or("the history does not show this fault");
            console.print(&format!("\n{name}: {}\n", printable(reason)));
        }
    }
}
