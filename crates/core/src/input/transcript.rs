//! The main conversation of a Claude Code transcript.
//!
//! A transcript is a tree with one line a block. Parallel calls fork it, so the chain of parents
//! from the last line misses parts of replies and some results. Those are added back by id.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    json::{Json, Key, New, Shape},
    models::Model,
};

pub(super) fn is_transcript(lines: &[Json]) -> bool {
    lines.iter().any(|line| {
        line.get(Key::Message).is_some_and(|message| message.get(Key::Role).is_some())
            && line.get(Key::Role).is_none()
            && line.get(Key::Type).is_some()
    })
}

#[inline(never)]
pub(super) fn conversation<'a>(lines: &[Json<'a>]) -> Vec<New> {
    // In a subagent's own file every line is a sidechain.
    let has_main = lines.iter().any(|&line| message(line).is_some() && !line.is_true(Key::IsSidechain));
    let mut seen = FxHashSet::default();
    let is_new = |line: &Json<'a>| line.get(Key::Uuid).is_none() || seen.insert(line.text(Key::Uuid));
    let lines: Vec<Json> = lines
        .iter()
        .copied()
        .filter(|line| !(has_main && line.is_true(Key::IsSidechain)))
        .filter(is_new)
        .collect();
    let chain = chain(&lines);

    let on_chain: FxHashSet<usize> = chain.iter().copied().collect();
    let mut replies: FxHashMap<Cow<str>, Vec<Json>> = FxHashMap::default();
    // A result off the chain counts only where the chain has none: the others were rewound.
    let mut forked: FxHashMap<Cow<str>, Option<Json>> = FxHashMap::default();
    for (index, &line) in lines.iter().enumerate() {
        let Some(message) = message(line) else { continue };
        if let Some(id) = reply_id(message) {
            replies.entry(id).or_default().extend(message.list(Key::Content));
        }
        for block in message.list(Key::Content).filter(|&block| is_result(block)) {
            let found = forked.entry(block.text(Key::ToolUseId)).or_insert(Some(block));
            *found = found.filter(|_| !on_chain.contains(&index));
        }
    }

    let mut messages = Vec::new();
    let mut turn = UserTurn::default();
    for message in chain.iter().filter_map(|&index| message(lines[index])) {
        let Some(content) = message.get(Key::Content) else { continue };
        let role = message.get(Key::Role).map_or(New::from("user"), New::from);
        if message.text(Key::Role) != "assistant" {
            turn.add(role, content);
        } else if let Some(id) = reply_id(message) {
            let Some(blocks) = replies.remove(&id) else { continue };
            std::mem::take(&mut turn).finish(&mut messages);
            turn.results
                .extend(blocks.iter().filter_map(|call| forked.remove(&call.text(Key::Id))?).map(New::from));
            add(&mut messages, role, blocks.into_iter().map(New::from).collect());
        } else {
            std::mem::take(&mut turn).finish(&mut messages);
            messages.push(New::Object(vec![(Key::Role, role), (Key::Content, content.into())]));
        }
    }
    turn.finish(&mut messages);
    messages
}

/// The model of the last reply, which will probably write the next.
#[inline(never)]
pub(super) fn model(lines: &[Json]) -> Option<String> {
    lines.iter().rev().find_map(|&line| {
        Some(message(line)?.text(Key::Model)).filter(|name| Model::find(name).is_some()).map(String::from)
    })
}

/// The user lines between two replies. Results that have lines of their own go first, in one message.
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

fn message(line: Json<'_>) -> Option<Json<'_>> {
    line.get(Key::Message).filter(|_| matches!(&*line.text(Key::Type), "user" | "assistant"))
}

fn reply_id(message: Json<'_>) -> Option<Cow<'_, str>> {
    message.get(Key::Content).filter(|content| content.is(Shape::Array))?;
    message.get(Key::Id)?.string().filter(|_| message.text(Key::Role) == "assistant")
}

fn is_result(block: Json) -> bool {
    block.text(Key::Type) == "tool_result"
}

/// The lines from the root to the last message. Lines without a `parentUuid` follow the line before.
fn chain(lines: &[Json]) -> Vec<usize> {
    let mut by_uuid: FxHashMap<_, _> =
        lines.iter().enumerate().map(|(index, line)| (line.text(Key::Uuid), index)).collect();
    by_uuid.remove("");
    let mut visited = vec![false; lines.len()];
    let mut chain = Vec::new();
    let mut next = lines.iter().rposition(|&line| message(line).is_some());
    while let Some(index) = next.filter(|&index| !visited[index]) {
        visited[index] = true;
        chain.push(index);
        next = match lines[index].member(Key::ParentUuid).map(Json::string) {
            Some(None) => None,
            // A lost line must not hide everything before it.
            parent => parent.flatten().and_then(|uuid| by_uuid.get(&uuid).copied()).or(index.checked_sub(1)),
        };
    }
    chain.reverse();
    chain
}
