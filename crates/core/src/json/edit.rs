//! A list of edits, and the outline that results from it.

use std::collections::BTreeMap;

use super::{Document, Json, Key, Node, NodeId, Shape, Word, flag, quote};

/// A value to put into a document.
#[derive(Clone)]
pub(crate) enum New {
    /// An existing value, with whatever edits were made inside it.
    Kept(NodeId),
    Json(String),
    /// JSON text that says all that these values said.
    Derived(String, Vec<NodeId>),
    Array(Vec<New>),
    Object(Vec<(Key, New)>),
}

impl New {
    /// A value's JSON, as a string.
    pub fn quoting(value: Json) -> Self {
        Self::Derived(quote(&value.compact()), vec![value.id])
    }

    fn ungather(&mut self, gathered: &Document) -> Option<()> {
        match self {
            Self::Kept(id) => *id = gathered.at(*id).gathered_from()?,
            Self::Json(_) => {}
            Self::Derived(_, sources) => sources.iter_mut().for_each(|id| *id = gathered.at(*id).handle()),
            Self::Array(items) => items.iter_mut().try_for_each(|item| item.ungather(gathered))?,
            Self::Object(members) => {
                members.iter_mut().try_for_each(|(_, member)| member.ungather(gathered))?
            }
        }
        Some(())
    }
}

impl From<Json<'_>> for New {
    fn from(value: Json<'_>) -> Self {
        Self::Kept(value.id)
    }
}

impl From<&str> for New {
    fn from(text: &str) -> Self {
        Self::Json(quote(text))
    }
}

impl From<bool> for New {
    fn from(value: bool) -> Self {
        Self::Json(value.to_string())
    }
}

/// What happens at one node.
#[derive(Default)]
pub(crate) struct Slot {
    pub before: Vec<New>,
    pub instead: Option<Vec<New>>,
    pub after: Vec<New>,
    pub appended: Vec<(Key, New)>,
}

#[derive(Default)]
pub(crate) struct Edits {
    slots: BTreeMap<NodeId, Slot>,
    /// Where each outermost replaced value ends. Only `absorb` keeps this.
    replaced: BTreeMap<NodeId, NodeId>,
}

impl Edits {
    pub fn slot(&mut self, at: Json) -> &mut Slot {
        self.slots.entry(at.id).or_default()
    }

    pub fn slots(&self) -> &BTreeMap<NodeId, Slot> {
        &self.slots
    }

    pub fn replace(&mut self, at: Json, value: impl Into<New>) {
        self.slot(at).instead = Some(vec![value.into()]);
    }

    pub fn remove(&mut self, at: Json) {
        self.slot(at).instead = Some(Vec::new());
    }

    pub fn push(&mut self, array: Json, value: New) {
        self.slot(array).appended.push((Key::Item, value));
    }

    pub fn set(&mut self, object: Json, key: Key, value: impl Into<New>) {
        match object.member(key) {
            Some(old) => self.replace(old, value),
            None => self.slot(object).appended.push((key, value.into())),
        }
    }

    pub fn unset(&mut self, object: Json, key: Key) {
        object.children().filter(|member| member.key() == key).for_each(|member| self.remove(member));
    }

    /// Whether `other` would overwrite one of these edits, or be overwritten by one.
    pub fn clashes_with(&self, other: &Self, document: &Document) -> bool {
        other.slots.iter().any(|(&id, slot)| self.clashes_at(document.at(id), slot))
    }

    fn clashes_at(&self, value: Json, slot: &Slot) -> bool {
        let enclosing = self.replaced.range(..value.id).next_back();
        if enclosing.is_some_and(|(_, &end)| value.id < end) {
            return true;
        }
        if slot.instead.is_some() && self.slots.range(value.id + 1..value.end()).next().is_some() {
            return true;
        }
        let Some(own) = self.slots.get(&value.id) else { return false };
        let changes_value = |slot: &Slot| slot.instead.is_some() || !slot.appended.is_empty();
        if own.instead.is_some() || slot.instead.is_some() {
            return changes_value(own) && changes_value(slot);
        }
        let mut keys = slot.appended.iter().map(|(key, _)| *key).filter(|&key| key != Key::Item);
        keys.any(|key| own.appended.iter().any(|(taken, _)| *taken == key))
    }

    /// Adds edits that do not clash with these.
    pub fn absorb(&mut self, other: Self, document: &Document) {
        let mut replaced_until = 0;
        for (id, slot) in other.slots {
            if slot.instead.is_some() && id >= replaced_until {
                replaced_until = document.at(id).end();
                self.replaced.insert(id, replaced_until);
            }
            let own = self.slots.entry(id).or_default();
            own.before.extend(slot.before);
            own.after.extend(slot.after);
            own.appended.extend(slot.appended);
            own.instead = own.instead.take().or(slot.instead);
        }
    }

    /// The same edits for the document that this one was gathered from. `None` if one is about a value that only
    /// gathering made.
    pub fn ungathered(self, gathered: &Document) -> Option<Self> {
        let mut edits = Self::default();
        for (id, mut slot) in self.slots {
            let placed =
                slot.before.iter_mut().chain(slot.instead.iter_mut().flatten()).chain(&mut slot.after);
            for value in placed.chain(slot.appended.iter_mut().map(|(_, value)| value)) {
                value.ungather(gathered)?;
            }
            edits.slots.insert(gathered.at(id).gathered_from()?, slot);
        }
        Some(edits)
    }

    pub fn apply<'s>(&self, old: &Document<'s>) -> Document<'s> {
        self.build_into(old, &New::Kept(0), Vec::with_capacity(old.nodes.len() + 16 * self.slots.len()))
    }

    /// A document with a new root, made of parts of `old`.
    pub fn build<'s>(&self, old: &Document<'s>, root: &New) -> Document<'s> {
        self.build_into(old, root, Vec::new())
    }

    fn build_into<'s>(&self, old: &Document<'s>, root: &New, nodes: Vec<Node>) -> Document<'s> {
        let mut new = Document {
            source: old.source.clone(),
            fresh: old.fresh.clone(),
            nodes,
            labels: old.labels.clone(),
            handles: old.handles.clone(),
            ..*old
        };
        self.put(old, &mut new, root, Key::Item, 0);
        new
    }

    fn put(&self, old: &Document, new: &mut Document, value: &New, key: Key, origin: NodeId) {
        let first = new.nodes.len();
        let container = |shape| Node {
            shape,
            flags: flag::FRESH,
            key,
            word: Word::Other,
            size: 1,
            start: 0,
            end: 0,
            origin,
        };
        new.keys.insert(key);
        match value {
            New::Json(json) | New::Derived(json, _) => return new.push_fresh(json, key, origin),
            New::Array(items) => {
                new.nodes.push(container(Shape::Array));
                items.iter().for_each(|item| self.put(old, new, item, Key::Item, origin));
            }
            New::Object(members) => {
                new.nodes.push(container(Shape::Object));
                members.iter().for_each(|(key, member)| self.put(old, new, member, *key, origin));
            }
            New::Kept(id) => {
                let kept = old.at(*id);
                let appended = self.slots.get(id).map_or(&[][..], |slot| &slot.appended);
                if appended.is_empty() && self.slots.range(id + 1..kept.end()).next().is_none() {
                    new.nodes.extend_from_slice(kept.nodes());
                    new.nodes[first].key = key;
                    return;
                }
                new.nodes.push(Node { key, ..*kept.node() });
                self.put_children(old, new, kept);
                appended
                    .iter()
                    .for_each(|(key, member)| self.put(old, new, member, *key, kept.node().origin));
            }
        }
        new.nodes[first].size = (new.nodes.len() - first) as u32;
        let members = new.at(first as NodeId).children();
        let inherited = members.fold(0, |flags, member| flags | member.node().flags) & flag::LONE_SURROGATE;
        let node = &mut new.nodes[first];
        node.flags = node.flags & !flag::LONE_SURROGATE | inherited | flag::EDITED;
    }

    /// Children without edits are copied together.
    fn put_children(&self, old: &Document, new: &mut Document, parent: Json) {
        let next_edit = |from: NodeId| self.slots.range(from..).next().map_or(NodeId::MAX, |(&id, _)| id);
        let (mut copied, mut edit) = (parent.id + 1, next_edit(parent.id + 1));
        for child in parent.children() {
            if edit < child.end() {
                new.nodes.extend_from_slice(&old.nodes[copied as usize..child.id as usize]);
                self.put_child(old, new, child);
                (copied, edit) = (child.end(), next_edit(child.end()));
            }
        }
        new.nodes.extend_from_slice(&old.nodes[copied as usize..parent.end() as usize]);
    }

    fn put_child(&self, old: &Document, new: &mut Document, child: Json) {
        let itself = [New::from(child)];
        let values = match self.slots.get(&child.id) {
            Some(slot) => [&slot.before[..], slot.instead.as_deref().unwrap_or(&itself), &slot.after],
            None => [&[][..], &itself, &[]],
        };
        for value in values.into_iter().flatten() {
            self.put(old, new, value, child.key(), child.node().origin);
        }
    }
}
