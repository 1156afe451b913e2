//! Reading replies, and answering them.

use toolbatch::batch::{self, Outcome, Paused, ReplyBlock, StreamReader};
use wasm_bindgen::prelude::*;

use crate::{Thrown, read, throw, write};

/// The outcomes come as bytes, since the default conversion of a long string is slow.
#[wasm_bindgen]
pub fn assemble(reply: &str, outcomes: &[u8], max_output_bytes: Option<f64>) -> Thrown<Option<String>> {
    let reply: Vec<ReplyBlock> = read(reply, "reply")?;
    let outcomes: Vec<Outcome> = read(simdutf8::basic::from_utf8(outcomes).unwrap_or_default(), "outcomes")?;
    batch::assemble(&reply, &outcomes, max_output_bytes.map(|most| most as usize)).map_err(throw)
}

#[wasm_bindgen]
pub fn paused_version() -> u32 {
    Paused::VERSION
}

#[wasm_bindgen]
pub fn read_paused(paused: &str, ids: &str) -> Thrown<String> {
    Paused::read(paused, &read::<Vec<String>>(ids, "reply")?).map(|paused| write(&paused)).map_err(throw)
}

#[wasm_bindgen]
pub fn continues(stop_reason: &str, calls: usize) -> bool {
    batch::continues(stop_reason, calls)
}

#[wasm_bindgen]
pub fn keeps_reply(stop_reason: &str) -> bool {
    batch::keeps_reply(stop_reason)
}

#[wasm_bindgen]
pub fn stats_of(widths: &[usize]) -> String {
    write(&toolbatch::Stats::of(widths.iter().copied()))
}

#[wasm_bindgen]
#[derive(Default)]
pub struct Reader(StreamReader);

#[wasm_bindgen]
impl Reader {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes SSE bytes, and gives the arrivals that they complete, if any.
    pub fn push_bytes(&mut self, chunk: &[u8]) -> Option<String> {
        self.0.push_bytes(chunk);
        self.arrivals()
    }

    pub fn push_event(&mut self, json: &str) -> Option<String> {
        self.0.push_event(json);
        self.arrivals()
    }

    pub fn has_failed(&self) -> bool {
        self.0.has_failed()
    }

    pub fn finish(self) -> String {
        write(&self.0.finish())
    }

    fn arrivals(&mut self) -> Option<String> {
        Some(self.0.take_arrivals()).filter(|arrivals| !arrivals.is_empty()).map(|arrivals| write(&arrivals))
    }
}
