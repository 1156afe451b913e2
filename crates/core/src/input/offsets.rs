//! The way back from a translation to the text that it was made from.

use std::rc::Rc;

/// Pairs of an offset in a translation and the offset it came from. Between pairs both advance together.
#[derive(Default)]
pub(super) struct OffsetMap {
    pins: Vec<(u32, u32)>,
    /// For a translation of a translation.
    pub outer: Option<Rc<Self>>,
}

impl OffsetMap {
    pub fn pin(&mut self, translated: usize, original: usize) {
        if self.pins.is_empty() || self.step_back(translated) != original {
            self.pins.push((translated as u32, original as u32));
        }
    }

    /// Forgets the translation from `length` on.
    pub fn truncate(&mut self, length: usize) {
        while self.pins.last().is_some_and(|pin| pin.0 as usize >= length) {
            self.pins.pop();
        }
    }

    /// The offset in the input.
    pub fn start(&self, offset: usize) -> usize {
        let inner = self.step_back(offset);
        self.outer.as_ref().map_or(inner, |outer| outer.start(inner))
    }

    /// The offset in the input of the end of a value.
    pub fn end(&self, offset: usize) -> usize {
        self.start(offset.saturating_sub(1)) + 1
    }

    fn step_back(&self, offset: usize) -> usize {
        let pins = match self.pins.last() {
            Some(last) if last.0 as usize <= offset => self.pins.len(),
            _ => self.pins.partition_point(|pin| pin.0 as usize <= offset),
        };
        let (translated, original) = self.pins[..pins].last().copied().unwrap_or_default();
        original as usize + offset - translated as usize
    }
}
