//! The states that Undo and Redo lead to, one for each change.

use std::sync::Arc;

use super::stored::Work;

const MOST_STEPS: usize = 200;
const MOST_BYTES: usize = 256 << 20;

#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub work: Work,
    /// Which piece of work this is. Each is saved in a place of its own.
    pub document: u32,
}

/// A field that is typed in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FieldId(pub u32);

#[derive(Default)]
pub struct Undo {
    past: Vec<State>,
    future: Vec<State>,
    /// Typing on in this field is part of the last change.
    typing: Option<FieldId>,
}

impl Undo {
    pub fn can_undo(&self) -> bool {
        !self.past.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.future.is_empty()
    }

    pub fn record(&mut self, before: State, field: Option<FieldId>) {
        self.future.clear();
        if field.is_none() || field != self.typing {
            self.past.push(before);
            self.forget_oldest();
        }
        self.typing = field;
    }

    pub fn stop_typing(&mut self) {
        self.typing = None;
    }

    pub fn undo(&mut self, now: State) -> Option<State> {
        let before = self.past.pop()?;
        self.future.push(now);
        self.typing = None;
        Some(before)
    }

    pub fn redo(&mut self, now: State) -> Option<State> {
        let after = self.future.pop()?;
        self.past.push(now);
        self.typing = None;
        Some(after)
    }

    fn forget_oldest(&mut self) {
        let (mut bytes, mut kept, mut newer) = (0, 0, None);
        for state in self.past.iter().rev().take(MOST_STEPS) {
            // Neighbouring states share a text that did not change.
            let text = state.work.pasted.as_ref();
            if text.map(Arc::as_ptr) != newer {
                bytes += text.map_or(0, |text| text.len());
            }
            newer = text.map(Arc::as_ptr);
            if bytes > MOST_BYTES && kept > 0 {
                break;
            }
            kept += 1;
        }
        self.past.drain(..self.past.len() - kept);
    }
}
