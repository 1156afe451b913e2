//! Checking, repairing, trimming and explaining.

use serde::Deserialize;
use toolbatch::{Budget, Error, ErrorCode, Input, Options, Outline, limits};
use wasm_bindgen::prelude::*;

use crate::{Thrown, read, throw, write};

#[wasm_bindgen]
extern "C" {
    /// What core may ask of the JavaScript side. See `js/history/host.ts`.
    /// Text comes as UTF-8, since the default conversion of a long string is slow.
    pub type Host;
    #[wasm_bindgen(method)]
    fn payload(this: &Host, node: u32, length: u32) -> Vec<u8>;
    #[wasm_bindgen(method, js_name = loneSurrogates)]
    fn lone_surrogates(this: &Host) -> Vec<u32>;
    #[wasm_bindgen(method)]
    fn original(this: &Host, start: usize, end: usize) -> Vec<u8>;
    #[wasm_bindgen(method)]
    fn count(this: &Host, message: &str) -> f64;
}

#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum Form {
    Ascii,
    Text,
    Narrowed,
    Bytes,
    Outline,
}

/// Memory that JavaScript writes an input into. It is kept between calls, so that it is zeroed only once.
#[wasm_bindgen]
#[derive(Default)]
pub struct Desk {
    buffer: Vec<u8>,
    lone_surrogates: Vec<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Limits {
    max_messages: Option<usize>,
    max_bytes: Option<usize>,
    max_tokens: Option<u32>,
}

#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum Job {
    Check,
    Repair,
    /// Errors only, keeping later thinking.
    Guard,
    /// Errors only, after the API has refused later thinking.
    GuardAgain,
    Trim,
    Stats,
    Explain,
    Tidy,
    WithdrawnTools,
}

#[wasm_bindgen]
impl Desk {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes room for `bytes`, keeping what is there, and gives its address.
    pub fn reserve(&mut self, bytes: usize) -> *mut u8 {
        if bytes > self.buffer.len() {
            self.buffer.reserve_exact(bytes - self.buffer.len());
            self.buffer.resize(bytes, 0);
        }
        self.buffer.as_mut_ptr()
    }

    pub fn size(&self) -> usize {
        self.buffer.len()
    }

    /// Narrows `units` UTF-16 units, written at `from`, into the buffer at `to`.
    pub fn narrow(&mut self, from: usize, units: usize, to: usize) {
        let (text, scratch) = self.buffer.split_at_mut(from);
        self.lone_surrogates.truncate(if to == 0 { 0 } else { usize::MAX });
        toolbatch::narrow(&scratch.as_chunks().0[..units], to, &mut text[to..], &mut self.lone_surrogates);
    }

    /// Runs `job` on the first `length` bytes. An outline's labels follow its `node_bytes` of nodes.
    #[expect(
        clippy::too_many_arguments,
        reason = "numbers cross the boundary for free, and an object would not"
    )]
    pub fn run(
        &self,
        job: Job,
        form: Form,
        length: usize,
        node_bytes: usize,
        options: &str,
        error: &str,
        host: &Host,
    ) -> Thrown<String> {
        let (nodes, bytes) = self.buffer[..length].split_at(node_bytes);
        let text = || {
            simdutf8::basic::from_utf8(bytes)
                .map_err(|_| throw(Error::new(ErrorCode::Encoding, "The text is damaged.")))
        };
        let payload = |node, length| String::from_utf8(host.payload(node, length)).unwrap_or_default();
        let original = |start, end| String::from_utf8(host.original(start, end)).unwrap_or_default();
        let surrogates;
        let input = match form {
            Form::Bytes => Input::Bytes(bytes),
            Form::Outline => Input::Outline(Outline { nodes, labels: text()?, host: &payload }),
            Form::Ascii => Input::HostText { text: text()?, lone_surrogates: &[], original: None },
            Form::Narrowed => Input::HostText {
                text: text()?,
                lone_surrogates: &self.lone_surrogates,
                original: Some(&original),
            },
            Form::Text => {
                // The encoder writes U+FFFD for a lone surrogate, so most texts need no search for one.
                let is_suspect = memchr::memmem::find(bytes, "\u{fffd}".as_bytes()).is_some();
                surrogates = if is_suspect { host.lone_surrogates() } else { Vec::new() };
                Input::HostText { text: text()?, lone_surrogates: &surrogates, original: None }
            }
        };
        perform(job, input, options, error, host)
    }
}

fn perform(job: Job, input: Input, settings: &str, error: &str, host: &Host) -> Thrown<String> {
    let options: Options = if settings.is_empty() { Options::default() } else { read(settings, "options")? };
    let answer = match job {
        Job::Check => toolbatch::check(input, &options).map(|report| write(&report)),
        Job::Repair => toolbatch::repair(input, &options).map(|repaired| write(&repaired)),
        Job::Guard | Job::GuardAgain => {
            toolbatch::repair_outgoing(input, &options, matches!(job, Job::Guard))
                .map(|repaired| write(&repaired))
        }
        Job::Stats => toolbatch::stats(input).map(|stats| write(&stats)),
        Job::Explain => {
            toolbatch::check(input, &options).map(|report| write(&toolbatch::explain(error, Some(&report))))
        }
        Job::Tidy => {
            toolbatch::batch::tidy_reply(input).map(|output| format!("{{\"output\":{}}}", write(&output)))
        }
        Job::WithdrawnTools => toolbatch::batch::withdrawn_tools(input).map(|names| write(&names)),
        Job::Trim => {
            let Limits { max_messages, max_bytes, max_tokens } = read(settings, "budget")?;
            let count = |message: &str| host.count(message);
            let max_tokens = max_tokens.map(|most| (f64::from(most), &count as _));
            toolbatch::trim(input, Budget { max_messages, max_bytes, max_tokens }, &options)
                .map(|trimmed| write(&trimmed))
        }
    };
    answer.map_err(throw)
}

#[wasm_bindgen]
pub fn explain(error: &str) -> String {
    write(&toolbatch::explain(error, None))
}

#[wasm_bindgen]
pub fn outline_keys() -> String {
    write(&Outline::keys())
}

#[wasm_bindgen]
pub fn limits() -> Vec<usize> {
    vec![limits::MAX_BYTES, limits::MAX_DEPTH, limits::MAX_VALUES]
}
