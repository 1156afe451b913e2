//! Gathers rows into messages.

use std::{borrow::Cow, mem::take, ops::Range};

use super::{
    note::{Flaw, Note},
    row::{blocks, call_id, is_reply, is_result, message},
    tree::Tree,
};
use crate::{
    json::{Json, Key, New, Shape},
    models::Model,
    names::Names,
};

pub(in crate::input) struct Conversation {
    pub messages: Vec<New>,
    /// The model of the last reply, which will probably write the next.
    pub model: Option<String>,
}

/// The main conversation, and then those of sub-agents.
#[inline(never)]
pub(in crate::input) fn read(lines: &[Json], torn: &[Range<usize>]) -> (Vec<Conversation>, Vec<Note>) {
    let mut notes: Vec<_> = torn.iter().cloned().map(Note::TornLine).collect();
    let (mut rows, mut seen) = (Vec::with_capacity(lines.len()), Names::default());
    for &line in lines {
        if !line.is(Shape::Object) {
            notes.push(Note::Row(line.id, Flaw::NotARow));
        } else if line.get(Key::Uuid).is_none() || seen.add(line.text(Key::Uuid)) {
            rows.push(line);
        }
    }
    let tree = Tree::new(&rows, torn, &mut notes);
    let mut is_taken = vec![false; rows.len()];
    let conversations = groups(&rows, &tree).into_iter().filter_map(|group| {
        let chain = tree.chain(*group.last()?, &mut is_taken);
        let names = group.iter().rev().filter_map(|&index| Some(message(rows[index])?.text(Key::Model)));
        let model = names.map(String::from).find(|name| Model::find(name).is_some());
        Some(Conversation { messages: gather(&rows, &group, &chain, &is_taken), model })
    });
    (conversations.collect(), notes)
}

/// The rows of each conversation that hold messages.
fn groups(rows: &[Json], tree: &Tree) -> Vec<Vec<usize>> {
    let spoken = || (0..rows.len()).filter(|&index| message(rows[index]).is_some());
    // In a sub-agent's own file every row is a sidechain.
    if spoken().all(|index| rows[index].is_true(Key::IsSidechain)) {
        return vec![spoken().collect()];
    }
    let (mut groups, mut by_root, roots) = (vec![Vec::new()], vec![None; rows.len()], tree.roots());
    for index in spoken() {
        let is_side = rows[index].is_true(Key::IsSidechain);
        let group = if is_side { *by_root[roots[index]].get_or_insert(groups.len()) } else { 0 };
        groups.resize(groups.len().max(group + 1), Vec::new());
        groups[group].push(index);
    }
    groups
}

fn gather<'a>(rows: &[Json<'a>], group: &[usize], chain: &[usize], is_on_chain: &[bool]) -> Vec<New> {
    let (mut replies, mut reply_places) = (Vec::<Vec<Json>>::new(), Names::default());
    // A result off the chain counts only where the chain has none: the others were rewound.
    let (mut forked, mut forked_places) = (Vec::new(), Names::default());
    for &index in group {
        if let Some(id) = message(rows[index]).and_then(reply_id) {
            let place = reply_places.place_of(id, replies.len());
            replies.resize(replies.len().max(place + 1), Vec::new());
            replies[place].extend(blocks(rows[index]));
        }
        for block in blocks(rows[index]).filter(|&block| is_result(block)) {
            let place = forked_places.place_of(block.text(Key::ToolUseId), forked.len());
            forked.resize(forked.len().max(place + 1), Some(block));
            forked[place] = forked[place].filter(|_| !is_on_chain[index]);
        }
    }

    let mut strays = strays(rows, group, chain, is_on_chain).into_iter().peekable();
    let mut messages = Vec::new();
    let mut turn = UserTurn::default();
    for &index in chain {
        while let Some((_, result)) = strays.next_if(|(row, _)| *row < index) {
            turn.results.push(result.into());
        }
        let Some(message) = message(rows[index]) else { continue };
        let Some(content) = message.get(Key::Content) else { continue };
        let role = message.get(Key::Role).map_or(New::from("user"), New::from);
        if !is_reply(message) {
            turn.add(role, content);
        } else if let Some(id) = reply_id(message) {
            let blocks = reply_places.get(&id).map(|place| take(&mut replies[place])).unwrap_or_default();
            if blocks.is_empty() {
                continue;
            }
            take(&mut turn).finish(&mut messages);
            turn.results.extend(
                blocks
                    .iter()
                    .filter_map(|&call| forked[forked_places.get(&call_id(call)?)?].take())
                    .map(New::from),
            );
            add(&mut messages, role, blocks.into_iter().map(New::from).collect());
        } else {
            take(&mut turn).finish(&mut messages);
            messages.push(New::Object(vec![(Key::Role, role), (Key::Content, content.into())]));
        }
    }
    turn.finish(&mut messages);
    messages
}

/// The results off the chain whose calls are in no row, with their rows. Nothing else would bring them back.
fn strays<'a>(
    rows: &[Json<'a>],
    group: &[usize],
    chain: &[usize],
    is_on_chain: &[bool],
) -> Vec<(usize, Json<'a>)> {
    let all_blocks = || group.iter().flat_map(|&index| blocks(rows[index]).map(move |block| (index, block)));
    let calls: Names = all_blocks().filter_map(|(_, block)| call_id(block)).collect();
    let is_stray = |&(index, block): &(usize, Json)| {
        !is_on_chain[index]
            && Some(&index) > chain.first()
            && is_result(block)
            && !calls.has(&block.text(Key::ToolUseId))
    };
    all_blocks().filter(is_stray).collect()
}

/// The user rows between two replies. Results that have rows of their own go first, in one message.
#[derive(Default)]
struct UserTurn {
    results: Vec<New>,
    others: Vec<New>,
}

impl UserTurn {
    fn add(&mut self, role: New, content: Json) {
        if content.is(Shape::Array) {
            self.results.extend(content.items().take_while(|&block| is_result(block)).map(New::from));
            add(
                &mut self.others,
                role,
                content.items().skip_while(|&block| is_result(block)).map(New::from).collect(),
            );
        } else {
            self.others.push(New::Object(vec![(Key::Role, role), (Key::Content, content.into())]));
        }
    }

    fn finish(self, messages: &mut Vec<New>) {
        add(messages, "user".into(), self.results);
        messages.extend(self.others);
    }
}

fn add(messages: &mut Vec<New>, role: New, blocks: Vec<New>) {
    if !blocks.is_empty() {
        messages.push(New::Object(vec![(Key::Role, role), (Key::Content, New::Array(blocks))]));
    }
}

fn reply_id(message: Json<'_>) -> Option<Cow<'_, str>> {
    message.get(Key::Content).filter(|content| content.is(Shape::Array))?;
    message.get(Key::Id)?.string().filter(|_| is_reply(message))
}
