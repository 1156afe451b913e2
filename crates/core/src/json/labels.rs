//! Copies of a large text's ids and other short strings, close together.
//!
//! In the text they lie kilobytes apart, and have left the processor's cache by the time that a reader wants them.

use super::NodeId;

/// A smaller text stays in the cache whole.
pub(super) const LEAST_TEXT: usize = 2 << 20;
pub(super) const LONGEST_LABEL: usize = 128;

#[derive(Default)]
pub(crate) struct Labels {
    text: String,
    /// By node, as far as the last that has a copy.
    starts: Vec<u32>,
}

impl Labels {
    /// Nodes are added in order.
    pub(super) fn add(&mut self, node: NodeId, label: &str) {
        self.starts.resize(node as usize + 1, self.text.len() as u32);
        self.text.push_str(label);
    }

    #[inline(always)]
    pub(super) fn get(&self, node: NodeId, length: usize) -> Option<&str> {
        let start = *self.starts.get(node as usize)? as usize;
        self.text.get(start..start + length)
    }
}
