//! Reads the command line.

use serde::de::{DeserializeOwned, value::StrDeserializer};

use crate::Options;

pub(super) const USAGE: &str = r#"Checks and repairs Claude message histories.

Usage:
  toolbatch check [FILE...]        list the faults in each history, log or folder
  toolbatch repair [FILE]          print the repaired history; list changes on standard error
  toolbatch explain [ERROR] [FILE] say what an API error means, and where it is in FILE
  toolbatch profile [FILE]         list missed batches, races, and causes of few parallel calls

With no FILE or ERROR, or with "-", standard input is read.

Options:
  --json             print JSON instead of text
  --write            repair: replace the file instead of printing it
  --tools FILE       profile: what your own tools read and write, as JSON
  --model ID         the model, for a history that names none
  --endpoint strict  judge for gateways that do not merge turns
  --dialect NAME     whose rules apply; by default the history's shape decides
  --open, --closed   whether the last calls are still running
  -h, --help         show this text
  -v, --version      show the version

Exit status: 0 with no error, 1 with one, 2 when an input cannot be read or the output cannot be written.
"#;

#[derive(Default)]
pub(super) struct Arguments {
    /// The subcommand, and then its operands.
    pub words: Vec<String>,
    pub json: bool,
    pub write: bool,
    /// The file that declares tools.
    pub tools: Option<String>,
    pub help: bool,
    pub version: bool,
    pub options: Options,
}

impl Arguments {
    pub fn read(words: &[String]) -> Result<Self, String> {
        let (mut read, mut is_closed) = (Self::default(), false);
        let mut words = words.iter();
        while let Some(word) = words.next() {
            if word == "-" || !word.starts_with('-') {
                read.words.push(word.clone());
                continue;
            }
            let (name, mut attached) =
                word.split_once('=').map_or((&**word, None), |(name, value)| (name, Some(value)));
            let mut value = || {
                let value = attached
                    .take()
                    .or_else(|| words.next().map(String::as_str).filter(|next| !next.starts_with('-')));
                value.ok_or_else(|| format!("{name} needs a value"))
            };
            match name {
                "--" => read.words.extend(words.by_ref().cloned()),
                "--json" => read.json = true,
                "--write" => read.write = true,
                "--open" => read.options.open = Some(true),
                "--closed" => is_closed = true,
                "-h" | "--help" => read.help = true,
                "-v" | "--version" => read.version = true,
                "--tools" => read.tools = Some(value()?.into()),
                "--model" => read.options.model = Some(value()?.into()),
                "--endpoint" => read.options.endpoint = Some(choice(name, value()?)?),
                "--dialect" => read.options.dialect = Some(choice(name, value()?)?),
                _ => return Err(format!("there is no option {name}; see toolbatch --help")),
            }
            if attached.is_some() {
                return Err(format!("{name} takes no value"));
            }
        }
        if is_closed {
            read.options.open = Some(false);
        }
        Ok(read)
    }

    /// The inputs that the operands name.
    pub fn files(&self) -> Vec<String> {
        if self.words.len() > 1 { self.words[1..].to_vec() } else { vec!["-".into()] }
    }
}

fn choice<T: DeserializeOwned>(option: &str, value: &str) -> Result<T, String> {
    T::deserialize(StrDeserializer::<serde_json::Error>::new(value))
        .map_err(|error| format!("{option}: {error}"))
}
