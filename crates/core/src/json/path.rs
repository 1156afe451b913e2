//! Dotted paths such as `messages.2.content.0`.

use std::{cell::OnceCell, fmt::Write};

use super::{Document, Key, NodeId};

pub(crate) struct Paths<'a> {
    document: &'a Document<'a>,
    /// Each node's parent and its position there. Clean histories never need it.
    places: OnceCell<Vec<(NodeId, u32)>>,
}

impl<'a> Paths<'a> {
    pub fn new(document: &'a Document<'a>) -> Self {
        Self { document, places: OnceCell::new() }
    }

    pub fn of(&self, id: NodeId) -> String {
        let mut path = String::new();
        self.write(id, &mut path);
        path
    }

    fn write(&self, id: NodeId, path: &mut String) {
        let value = self.document.at(id);
        if id == 0 {
            // A bare list is addressed as the API would address it.
            return path.push_str(if value.is(super::Shape::Array) { "messages" } else { "" });
        }
        let (parent, position) = self.places.get_or_init(|| self.places())[id as usize];
        self.write(parent, path);
        if !path.is_empty() {
            path.push('.');
        }
        match value.key() {
            Key::Item => _ = write!(path, "{position}"),
            Key::OtherName => path.push_str(&value.head(40)),
            Key::OtherValue => path.push_str(&self.document.at(id - 1).head(40)),
            key => path.push_str(key.name()),
        }
    }

    fn places(&self) -> Vec<(NodeId, u32)> {
        let mut places = vec![(0, 0); self.document.nodes.len()];
        for parent in 0..places.len() as NodeId {
            for (position, child) in self.document.at(parent).children().enumerate() {
                places[child.id as usize] = (parent, position as u32);
            }
        }
        places
    }
}
