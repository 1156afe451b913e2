//! Decides which blocks of a tool's output its result can hold.

use super::{
    browser::{NO_STATE, fault, is_state, is_tab_action, state_for},
    write::Messages,
};
use crate::{
    dialect::reply::{Answer, Content, encoded},
    history::{Writer, salvage::moved_block_note},
    json::{Json, Key, quote},
};

pub(super) struct Placement<'a> {
    pub inside: Vec<Part<'a>>,
    pub beside: Vec<Part<'a>>,
    pub is_error: bool,
}

pub(super) enum Part<'a> {
    Block(Json<'a>),
    /// A block that can go only as text.
    AsText(Json<'a>),
    /// A JSON string.
    Literal(String),
}

impl<'a> Placement<'a> {
    /// `None` for text, or nothing, that goes as it is.
    pub fn of(answer: &Answer<'a>) -> Option<Self> {
        let call = answer.call;
        let needs_state =
            !answer.is_error && call.toolset.as_deref() == Some("browser") && is_tab_action(&call.name);
        let blocks = match &answer.content {
            Content::Blocks(blocks) => &blocks[..],
            _ if needs_state => &[],
            _ => return None,
        };
        let mut placement = Self { inside: Vec::new(), beside: Vec::new(), is_error: answer.is_error };
        if needs_state {
            let state = state_for(&call.name, blocks.iter().copied()).filter(|&state| fault(state).is_none());
            if let Some(state) = state.filter(|_| blocks.len() == 1 || !answer.stands_alone) {
                placement.inside.push(Part::Block(state));
                placement
                    .beside
                    .extend(blocks.iter().filter(|block| block.id != state.id).map(|&block| portable(block)));
                return Some(placement);
            }
            placement.is_error = true;
            placement.inside.push(Part::Literal(quote(NO_STATE)));
            if let Content::Text(text) = answer.content
                && text != "\"\""
            {
                placement.inside.push(Part::Literal(text.into()));
            }
        }
        placement.place(answer, blocks);
        if placement.is_error && !answer.is_error && !needs_state {
            // What was kept before the result turned into an error must be placed as in one.
            placement = Self { inside: Vec::new(), beside: Vec::new(), is_error: true };
            placement.place(answer, blocks);
        }
        Some(placement)
    }

    fn place(&mut self, answer: &Answer, blocks: &[Json<'a>]) {
        let toolset = answer.call.toolset.as_deref();
        let holds_only_text = self.is_error || answer.call.is_programmatic;
        let is_hit = |block: &Json| block.has_text(Key::Type, "search_result");
        let holds_hits = !holds_only_text
            && toolset.is_none()
            && blocks.iter().any(is_hit)
            && (!answer.stands_alone || blocks.iter().all(is_hit));
        let first_state = blocks.iter().find(|&&block| is_state(block)).map(|state| state.id);
        for &block in blocks {
            let is_allowed = match &*block.text(Key::Type) {
                "search_result" => holds_hits,
                _ if holds_hits => false,
                "text" => true,
                _ if holds_only_text => false,
                "image" => true,
                "browser_state" => {
                    toolset == Some("browser") && first_state == Some(block.id) && fault(block).is_none()
                }
                _ => toolset.is_none(),
            };
            if is_allowed {
                self.inside.push(Part::Block(block));
            } else if holds_hits {
                self.beside.push(portable(block));
            } else {
                self.displace(block, answer.stands_alone);
            }
        }
    }

    fn displace(&mut self, block: Json<'a>, stands_alone: bool) {
        let kind = block.text(Key::Type);
        match portable(block) {
            Part::Block(_) if !stands_alone => {
                self.inside.push(Part::Literal(quote(&moved_block_note(&kind))));
                self.beside.push(Part::Block(block));
            }
            _ if encoded(block).is_some() => {
                let note = format!("[The tool's {kind} is left out: this result can hold only text.]");
                self.inside.push(Part::Literal(quote(&note)));
                self.is_error = true;
            }
            _ => self.inside.push(Part::AsText(block)),
        }
    }
}

fn portable(block: Json<'_>) -> Part<'_> {
    if Messages.is_portable(block) { Part::Block(block) } else { Part::AsText(block) }
}
