//! What a downloaded history is called.

use toolbatch::Format;

/// The name that it was opened under, or else one that fits its format. That is `None` for an unreadable text.
pub fn download_name(opened_as: &str, format: Option<Format>) -> &str {
    match format {
        _ if !opened_as.is_empty() => opened_as,
        None => "history.txt",
        Some(Format::Request) => "request.json",
        Some(Format::Jsonc) => "history.jsonc",
        Some(Format::Jsonl) => "history.jsonl",
        Some(Format::Transcript) => "transcript.jsonl",
        Some(Format::Python) => "history.py",
        Some(Format::Javascript) => "history.js",
        Some(Format::Paste) => "history.txt",
        Some(Format::Log) => "requests.log",
        Some(Format::Curl) => "request.sh",
        Some(_) => "history.json",
    }
}

/// The name of a file whose text has left this format for plain JSON.
pub fn as_json(opened_as: &str, format: Format) -> String {
    match opened_as.rsplit_once('.').map_or(opened_as, |(stem, _)| stem) {
        "" => String::new(),
        stem if format == Format::Log => format!("{stem}.jsonl"),
        stem => format!("{stem}.json"),
    }
}
