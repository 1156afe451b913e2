//! `toolbatch repair`.

use super::{
    arguments::Arguments,
    console::Console,
    job::{File, Job, Replacement, Started, refusal},
    protocol::FileFacts,
    render::{self, display_name, indented, json, printable},
};
use crate::{
    Error, Input, Repaired, Severity,
    json::quote,
    ops::{
        mend::mend_subject,
        repair::{Policy, repair_reading},
        subject::Reading,
    },
    wording::counted,
};

pub(super) fn start(arguments: Arguments) -> Started {
    let files = arguments.files();
    if files.len() > 1 && !arguments.write {
        return Err("repair prints one history; give one file, or use --write");
    }
    if arguments.write && files.iter().any(|file| file == "-") {
        return Err("--write needs a file");
    }
    Ok((Box::new(Repair { arguments, unwritten: None }), files))
}

struct Repair {
    arguments: Arguments,
    /// What to report once the file is replaced.
    unwritten: Option<Outcome>,
}

struct Outcome {
    path: String,
    repaired: Repaired,
    output: Vec<u8>,
}

impl Job for Repair {
    fn end(&mut self, file: &File, console: &mut Console) -> Result<Option<Replacement>, Error> {
        let Arguments { write, options, .. } = &self.arguments;
        let reading = Reading::of(Input::Bytes(&file.bytes), options)?;
        let mends = *write && reading.only()?.is_some_and(|subject| subject.source.is_transcript());
        let repaired = if mends {
            mend_subject(reading.into_only()?, &file.bytes, options)?
        } else {
            repair_reading(&reading, options, Policy::FULL)?
        };
        if *write && repaired.converted {
            return Err(refusal(
                "--write would turn this file into plain JSON; print the repair and save it elsewhere instead",
            ));
        }
        let outcome =
            Outcome { path: file.path.clone(), output: repaired.output.to_bytes(&file.bytes), repaired };
        if !write || outcome.repaired.changes.is_empty() {
            self.report(outcome, None, console);
            return Ok(None);
        }
        require_replaceable(file.facts)?;
        let bytes = outcome.output.clone();
        self.unwritten = Some(outcome);
        Ok(Some(Replacement { bytes, needs_backup: mends }))
    }

    fn replaced(&mut self, backup: Option<&str>, console: &mut Console) {
        if let Some(outcome) = self.unwritten.take() {
            self.report(outcome, backup, console);
        }
    }
}

impl Repair {
    fn report(
        &self,
        Outcome { path, repaired, output }: Outcome,
        backup: Option<&str>,
        console: &mut Console,
    ) {
        let Repaired { changes, report, .. } = repaired;
        let writes = self.arguments.write;
        console.judge(report.ok);
        let text = || render::text_of(&output, &output);
        if self.arguments.json {
            let more = match backup {
                Some(backup) => format!("\"backup\":{},", quote(backup)),
                None if writes => String::new(),
                None => format!("\"output\":{},", quote(&text())),
            };
            let all = format!(
                "{{\"file\":{},{more}\"changes\":{},\"report\":{}}}",
                quote(&path),
                json(&changes),
                json(&report)
            );
            return console.print(&(indented(&all, 0) + "\n"));
        }

        let name = display_name(&path);
        let left: Vec<_> =
            report.diagnostics.iter().filter(|diagnostic| diagnostic.severity != Severity::Hint).collect();
        let mut said: String = changes.iter().map(|change| render::change(&name, change)).collect();
        said += &render::diagnostics(if writes { &name } else { "<output>" }, &output, left.iter().copied());
        said += &format!("{name}: {}", counted(changes.len(), "change"));
        if !left.is_empty() {
            said += &format!(", {} left unfixed", left.len());
        }
        if let Some(backup) = backup {
            said += &format!("; the old file is {}", printable(backup));
        }
        if !writes && console.terminals.stdout {
            console
                .print(&text().trim_end().split('\n').map(|line| printable(line) + "\n").collect::<String>());
        } else if !writes {
            console.print_bytes(output);
        }
        console.print_error(&(said + "\n"));
    }
}

fn require_replaceable(facts: FileFacts) -> Result<(), Error> {
    if !facts.is_ordinary {
        return Err(refusal("--write needs an ordinary file"));
    }
    // Renaming over a file ignores its permissions.
    if !facts.is_writable {
        return Err(refusal("the file is read-only"));
    }
    if facts.links > 1 {
        return Err(refusal(
            "the file has other names, which would keep the old content; print the repair instead",
        ));
    }
    Ok(())
}
