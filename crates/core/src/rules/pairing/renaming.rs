//! New ids for calls, the same on every run and whatever is appended later.

use std::{
    cell::{OnceCell, RefCell},
    rc::Rc,
};

use rustc_hash::FxHashMap;

use crate::{json::fingerprint, names::Names, rules::prelude::*};

const KEPT_CHARACTERS: usize = 48;

pub(super) struct Renamer<'a> {
    history: &'a History<'a>,
    state: OnceCell<RefCell<State<'a>>>,
}

struct State<'a> {
    taken: Names<'a>,
    /// How many new ids each old one has been offered.
    attempts: Names<'a>,
    results: FxHashMap<usize, Vec<&'a Block<'a>>>,
    /// The `caller` fields that name each server call.
    callers: FxHashMap<String, Vec<Json<'a>>>,
}

impl<'a> Renamer<'a> {
    pub fn new(history: &'a History<'a>) -> Rc<Self> {
        Rc::new(Self { history, state: OnceCell::new() })
    }

    /// A fix that renames `call` and all its results.
    pub fn offer(self: &Rc<Self>, finding: &mut Finding<'a>, call: &'a Block<'a>) {
        let renamer = self.clone();
        finding.fix("Gave the call and its result a new id.", move |rewrite| renamer.rename(rewrite, call));
    }

    fn rename(&self, rewrite: &mut Rewrite, call: &'a Block<'a>) {
        let state = &mut *self.state.get_or_init(|| RefCell::new(self.survey())).borrow_mut();
        let is_server = call.type_name() == "server_tool_use";
        let legal = |character: char| {
            if character.is_ascii_alphanumeric() || character == '-' && !is_server { character } else { '_' }
        };
        let stem: String =
            call.id.trim_start_matches("srvtoolu_").chars().take(KEPT_CHARACTERS).map(legal).collect();
        let prefix = if is_server {
            "srvtoolu_"
        } else if stem.is_empty() {
            "toolu"
        } else {
            ""
        };
        let mut attempt = state.attempts.get(&call.id).unwrap_or(0);
        let id = loop {
            attempt += 1;
            let id = format!("{prefix}{stem}_{:08x}{attempt}", fingerprint(&call.id));
            if state.taken.add(id.clone().into()) {
                break id;
            }
        };
        state.attempts.set(call.id.clone(), attempt);
        let writer = rewrite.writer();
        writer.rename(&mut rewrite.edits, call, &id);
        for caller in state.callers.get(&*call.id).into_iter().flatten() {
            rewrite.edits.set(*caller, Key::ToolId, &*id);
        }
        for result in state.results.get(&call.index).into_iter().flatten() {
            writer.rename(&mut rewrite.edits, result, &id);
        }
    }

    fn survey(&self) -> State<'a> {
        let blocks = &self.history.blocks;
        let mut results: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for result in blocks
            .iter()
            .filter(|block| matches!(block.kind, Kind::Result | Kind::ServerResult | Kind::Mention))
        {
            if let Some(call) = self.history.partner(result) {
                results.entry(call.index).or_default().push(result);
            }
        }
        let mut callers: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for caller in blocks
            .iter()
            .filter_map(|block| block.json.get(Key::Caller))
            .filter(|caller| caller.get(Key::ToolId).is_some())
        {
            callers.entry(caller.text(Key::ToolId).into_owned()).or_default().push(caller);
        }
        State {
            callers,
            taken: blocks.iter().map(|block| block.id.clone()).collect(),
            attempts: Names::default(),
            results,
        }
    }
}
