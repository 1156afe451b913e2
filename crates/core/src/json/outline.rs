//! Outlines that a host makes of its own objects.

use std::{borrow::Cow, rc::Rc};

use serde::Serialize;
use strum::VariantArray;
use wide::bytemuck::cast;

use super::{Document, Key, KeySet, Node, Shape, Word, document::Host};

/// A history whose payloads stay with the host. `js/history/outline.ts` makes these.
#[derive(Clone, Copy)]
pub struct Outline<'s> {
    /// Four words a node: shape, flags, key and word in one; subtree size; start; end.
    pub nodes: &'s [u8],
    /// The short strings that nodes point into.
    pub labels: &'s str,
    /// Fetches a payload as JSON, by node number and the length wanted.
    pub host: Host<'s>,
}

/// What a host needs to know about keys. A key's code is its index in `names`.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct OutlineKeys {
    names: Vec<&'static str>,
    payloads: Vec<bool>,
    labels: Vec<bool>,
    /// The values of `type` and `role` that need no text, by code.
    words: &'static [&'static str],
}

impl<'s> Outline<'s> {
    /// The table that a host needs to make outlines.
    pub fn keys() -> OutlineKeys {
        OutlineKeys {
            names: Key::VARIANTS.iter().map(|key| key.name()).collect(),
            payloads: Key::VARIANTS.iter().map(|key| key.is_payload()).collect(),
            labels: Key::VARIANTS.iter().map(|key| key.is_label()).collect(),
            words: <Word as strum::VariantNames>::VARIANTS,
        }
    }

    pub(crate) fn document(self) -> Document<'s> {
        let mut keys = KeySet::of(&[]);
        let read = |(origin, bytes): (usize, &[u8; 16])| {
            let [head, size, start, end] = cast::<_, [u32; 4]>(*bytes);
            let shape = Shape::from_repr(head as u8).unwrap_or(Shape::Null);
            let key = Key::from_repr((head >> 16) as u8).unwrap_or(Key::Item);
            let word = Word::from_repr((head >> 24) as u8).unwrap_or_default();
            keys.insert(key);
            Node { shape, flags: (head >> 8) as u8, key, word, size, start, end, origin: origin as u32 }
        };
        let nodes = self.nodes.as_chunks().0.iter().enumerate().map(read).collect();
        Document {
            source: Rc::new(Cow::Borrowed(self.labels)),
            fresh: String::new(),
            nodes,
            keys,
            labels: None,
            host: Some(self.host),
            original: None,
            handles: Rc::default(),
        }
    }
}
