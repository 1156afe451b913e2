//! Dotted paths such as `messages.2.content.0`.

use std::{cell::RefCell, fmt::Write};

use rustc_hash::FxHashMap;

use super::{Document, Key, NodeId, Shape};

pub(crate) struct Paths<'a> {
    document: &'a Document<'a>,
    /// The children of each container that a path has gone through.
    children: RefCell<FxHashMap<NodeId, Vec<NodeId>>>,
}

impl<'a> Paths<'a> {
    pub fn new(document: &'a Document<'a>) -> Self {
        Self { document, children: RefCell::default() }
    }

    /// Spares the walk through a long list whose items the caller knows.
    pub fn with_items(mut self, list: NodeId, items: Vec<NodeId>) -> Self {
        self.children.get_mut().insert(list, items);
        self
    }

    pub fn of(&self, id: NodeId) -> String {
        // A bare list is addressed as the API would address it.
        let mut path = String::from(if self.document.root().is(Shape::Array) { "messages" } else { "" });
        let mut known = self.children.borrow_mut();
        let mut value = self.document.root();
        while value.id < id {
            let children =
                known.entry(value.id).or_insert_with(|| value.children().map(|child| child.id).collect());
            let position = children.partition_point(|&child| child <= id) - 1;
            value = self.document.at(children[position]);
            if !path.is_empty() {
                path.push('.');
            }
            match value.key() {
                Key::Item => _ = write!(path, "{position}"),
                Key::OtherName => path.push_str(&value.head(40)),
                Key::OtherValue => path.push_str(&self.document.at(value.id - 1).head(40)),
                key => path.push_str(key.name()),
            }
        }
        path
    }
}
