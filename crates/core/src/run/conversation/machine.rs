//! Decides what a loop does next.

use std::collections::VecDeque;

use memchr::memmem;
use serde_json::value::RawValue;

use super::{
    protocol::{Exit, LoopAction, LoopEvent, LoopOptions, Steering, Summary},
    thread::{Thread, is_lost},
    turn::{Stop, Turn, reply_message, tidy_reply},
    words::content_to_say,
};
use crate::{
    Error, ErrorCode, Stats,
    dialect::reply::message,
    history::Role,
    json::{Document, quote},
    run::{
        conclusion::Conclusion,
        engine::Engine,
        opening::Opening,
        paused::Paused,
        progress::Surroundings,
        stream::object::{Object, object, raw, verbatim},
        usage::Tally,
    },
};

/// A reply that goes on in the next request.
struct Unfinished {
    /// Its place in the history.
    start: usize,
    blocks: Vec<String>,
    /// `None` while the caller's own token holds.
    token: Option<String>,
}

/// A state machine without I/O: [`poll`](Self::poll) it, perform each action, and [`handle`](Self::handle) what comes of it.
pub struct Loop {
    opening: Opening,
    options: LoopOptions,
    /// The number of messages in the host's history.
    length: usize,
    thread: Thread,
    container: Option<String>,
    unfinished: Option<Unfinished>,
    /// The last reply paused without a token, so it is sent back without resumption.
    is_paused_plainly: bool,
    /// The number of calls in each reply.
    widths: Vec<usize>,
    tally: Tally,
    /// How the last turn would end the loop, unless the caller goes on.
    ending: Option<Exit>,
    /// The next request may hold nothing new but results.
    bars_words: bool,
    unsaid: Vec<Box<RawValue>>,
    paused: Option<Paused>,
    is_retrying: bool,
    is_reply_held: bool,
    actions: VecDeque<LoopAction>,
}

impl Loop {
    /// A loop that starts from this request.
    pub fn new(opening: Opening, options: LoopOptions, engine: &Engine) -> Self {
        let container = opening.container.as_deref().and_then(|json| serde_json::from_str(json).ok());
        let mut this = Self {
            length: opening.length,
            thread: Thread::new(opening.thread.clone()),
            container,
            unfinished: opening.resumed.clone().map(|(start, blocks)| Unfinished {
                start,
                blocks,
                token: None,
            }),
            is_paused_plainly: false,
            widths: Vec::new(),
            tally: Tally::inside(engine.tally_around(options.parent)),
            ending: None,
            bars_words: false,
            unsaid: Vec::new(),
            paused: None,
            is_retrying: false,
            is_reply_held: false,
            actions: VecDeque::new(),
            opening,
            options,
        };
        this.define();
        if this.options.resume.is_some() {
            this.actions.push_back(LoopAction::Resume);
        } else {
            this.send();
        }
        this
    }

    /// For a host that keeps each reply. A `null` among the messages of [`LoopAction::Record`] then stands for an
    /// assistant message with the last reply's content, which need not be copied.
    pub fn with_held_replies(self) -> Self {
        Self { is_reply_held: true, ..self }
    }

    /// What to open the next batch with.
    pub fn surroundings(&self) -> Surroundings {
        Surroundings {
            withdrawn_tools: self.opening.withdrawn_tools.clone(),
            earlier: self.unfinished.as_ref().map(|reply| reply.blocks.clone()).unwrap_or_default(),
            may_pause: self.opening.can_resume,
            tally: Some(self.tally.clone()),
        }
    }

    /// The next action.
    pub fn poll(&mut self) -> Option<LoopAction> {
        self.actions.pop_front()
    }

    /// Takes what has come of the last action.
    pub fn handle(&mut self, event: LoopEvent) -> Result<(), Error> {
        match event {
            LoopEvent::Failed(error) if !self.is_retrying && is_lost(error) && self.thread.restart() => {
                self.is_retrying = true;
                self.send();
            }
            LoopEvent::Failed(_) => self.actions.push_back(LoopAction::Fail),
            LoopEvent::Concluded(conclusion) => match self.options.resume.take() {
                Some(state) => self.take_resumed(Paused::parse(&state)?, conclusion),
                None => self.take_turn(conclusion),
            },
            LoopEvent::Steered(steering) => self.steer(steering)?,
        }
        Ok(())
    }

    /// All but the history and the last reply, which the host has.
    pub fn summary(&self) -> Summary {
        let reply_id = self.thread.stored.as_ref().map(|(id, _)| id.clone());
        Summary {
            stats: Stats::of(self.widths.iter().copied()),
            usage: self.usage(),
            paused: self.paused.clone().map(|paused| Paused {
                reply_id,
                container: self.container.clone(),
                ..paused
            }),
            container: self.container.clone(),
            unsaid: self.unsaid.clone(),
        }
    }

    fn usage(&self) -> Box<RawValue> {
        self.tally.total().unwrap_or_else(|| verbatim(r#"{"input_tokens":0,"output_tokens":0}"#))
    }

    /// The request's own definition of a tool wins.
    fn define(&mut self) {
        let definitions = &self.options.definitions;
        let places: Vec<_> = (0..definitions.len())
            .filter(|&place| !self.opening.tools.contains(&definitions[place]))
            .collect();
        if !places.is_empty() && !self.thread.is_inherited() {
            self.actions.push_back(LoopAction::Define { places });
        }
    }

    fn send(&mut self) {
        let (mut set, mut omit) = (Object::default(), Vec::new());
        let (mut from, mut until, mut extra) = (0, self.length, Vec::new());
        if let Some(id) = &self.container {
            let settings = self.opening.container.as_ref().and_then(|json| object(&verbatim(json)));
            let named = settings.map(|mut settings| {
                settings.insert("id".into(), raw(id));
                raw(&settings)
            });
            set.insert("container".into(), named.unwrap_or_else(|| raw(id)));
        }
        if let Some(Unfinished { start, blocks, token: Some(token) }) = &self.unfinished {
            // A token is valid only after the very blocks that came with it.
            set.insert(
                "resumption".into(),
                verbatim(format!("{{\"type\":\"enabled\",\"token\":{}}}", quote(token))),
            );
            until = *start;
            extra.extend(self.thread.stored.is_none().then(|| verbatim(reply_message(blocks))));
        } else if self.opening.can_resume && !self.widths.is_empty() {
            let kind = if self.is_paused_plainly { "disabled" } else { "enabled" };
            set.insert("resumption".into(), verbatim(format!("{{\"type\":\"{kind}\"}}")));
        }
        if let Some((reply_id, stored)) = &self.thread.stored {
            set.insert(
                "thread".into(),
                verbatim(format!("{{\"type\":\"continue\",\"previous_message_id\":{}}}", quote(reply_id))),
            );
            from = until.min(*stored);
        }
        if self.thread.stored.is_some() || self.thread.is_inherited() {
            omit.extend(["system", "tools"]);
        }
        if !self.widths.is_empty() {
            // The credit is good for the one request that it came with.
            omit.push("fallback_credit_token");
        }
        self.actions.push_back(LoopAction::Send { from, until, extra, set, omit });
    }

    fn record(&mut self, keep: usize, message: Option<String>, results: &[Box<RawValue>]) {
        let messages: Vec<_> = message.into_iter().map(verbatim).collect();
        self.length = keep + messages.len() + results.len();
        self.actions.push_back(LoopAction::Record { keep, messages, with_results: !results.is_empty() });
        if results.iter().any(|message| may_break_request(message.get())) {
            self.actions.push_back(LoopAction::Mend);
        }
    }

    fn take_resumed(&mut self, state: Paused, conclusion: &Conclusion) {
        if let Some(reply_id) = state.reply_id.filter(|_| self.thread.is_inherited()) {
            self.thread.store(&reply_id, self.length);
        }
        self.container = self.container.take().or(state.container);
        self.paused = conclusion.paused.clone();
        if self.paused.is_some() {
            return self.actions.push_back(LoopAction::Exit { exit: Exit::Paused });
        }
        self.record(self.length, None, &conclusion.messages);
        self.send();
    }

    fn take_turn(&mut self, conclusion: &Conclusion) {
        let reply = conclusion.whole_reply.as_deref().or(conclusion.reply.as_deref().map(RawValue::get));
        let document = reply.and_then(|reply| Document::parse(reply).ok());
        let mut turn = document.as_ref().map(|document| Turn::read(document.root())).unwrap_or_default();
        turn.token = turn.token.filter(|_| self.opening.can_resume);
        self.tally.add(&turn.usage);
        self.container = turn.container.clone().or(self.container.take());
        self.is_retrying = false;

        let calls = conclusion.calls.iter().filter(|call| !call.withdrawn).count();
        let is_dropped = turn.stop == Stop::Refused || conclusion.error.is_some() && calls == 0;
        if is_dropped {
            self.record(self.length, conclusion.note_if_dropped.clone(), &[]);
        } else {
            self.keep_reply(&turn, conclusion);
        }
        // The calls of a reply that is being resumed count when it ends.
        self.widths.push(if turn.token.is_some() { 0 } else { calls });
        if conclusion.error.is_some() {
            return self.actions.push_back(LoopAction::Fail);
        }

        self.paused = conclusion.paused.clone();
        let goes_on = turn.token.is_some() || turn.stop == Stop::Paused;
        // Without this reply, the history still ends as it did.
        if !is_dropped {
            self.bars_words = goes_on || self.paused.is_some() || conclusion.allows_only_results;
        }
        self.ending = match turn.stop {
            _ if self.paused.is_some() => Some(Exit::Paused),
            _ if goes_on => None,
            Stop::Calls if calls > 0 => None,
            Stop::Refused => Some(Exit::Refused),
            Stop::CutOff => Some(Exit::CutOff),
            _ => Some(Exit::Done),
        };
        self.actions.push_back(LoopAction::Consult { usage: self.usage() });
    }

    fn keep_reply(&mut self, turn: &Turn, conclusion: &Conclusion) {
        let is_whole = self.unfinished.is_none() && turn.token.is_none();
        let (start, mut blocks) =
            self.unfinished.take().map_or((self.length, Vec::new()), |reply| (reply.start, reply.blocks));
        let message = if self.is_reply_held && is_whole && turn.is_tidy() {
            Some("null".into())
        } else {
            blocks.extend(turn.blocks());
            tidy_reply(&blocks)
        };
        self.thread.store(&turn.id, start + usize::from(message.is_some()));
        self.record(start, message, &conclusion.messages);
        self.is_paused_plainly = turn.is_pause && turn.token.is_none();
        if turn.token.is_some() {
            self.unfinished = Some(Unfinished { start, blocks, token: turn.token.clone() });
        }
        // The server does not store what a fallback model wrote.
        if turn.has_fallen_back {
            self.thread.restart();
        }
    }

    fn steer(&mut self, Steering { say, stop, request }: Steering) -> Result<(), Error> {
        if let Some((fields, opening)) = request {
            self.amend(&fields, opening)?;
        }
        if let Some(words) = say {
            self.unsaid.extend(content_to_say(words.get())?);
        }
        if !self.bars_words && !self.unsaid.is_empty() {
            for words in std::mem::take(&mut self.unsaid) {
                self.record(self.length, Some(message(Role::User, words.get())), &[]);
            }
            (self.ending, self.unfinished) = (None, None);
        }
        let has_had_enough = self.widths.len() as f64 >= self.options.max_turns.unwrap_or(100.0);
        match self.ending {
            Some(exit) => self.actions.push_back(LoopAction::Exit { exit }),
            None if stop => self.actions.push_back(LoopAction::Exit { exit: Exit::Stopped }),
            None if has_had_enough => self.actions.push_back(LoopAction::Exit { exit: Exit::MaxTurns }),
            None => self.send(),
        }
        Ok(())
    }

    fn amend(&mut self, fields: &[String], opening: Opening) -> Result<(), Error> {
        let has = |name: &str| fields.iter().any(|field| field == name);
        if has("thread") {
            self.thread = Thread::new(opening.thread.clone());
        } else if has("messages") || has("system") || has("tools") {
            if self.thread.is_inherited() {
                let message =
                    "A loop that continues a thread cannot change its `messages`, `system` or `tools`.";
                return Err(Error::new(ErrorCode::InvalidArgument, message));
            }
            self.thread.restart();
        }
        if has("messages") {
            (self.length, self.unfinished) = (opening.length, None);
        }
        if has("container") {
            self.container = None;
        }
        self.opening = opening;
        self.define();
        Ok(())
    }
}

fn may_break_request(message: &str) -> bool {
    ["\"cache_control\":", "\"tool_reference\""]
        .iter()
        .any(|sign| memmem::find(message.as_bytes(), sign.as_bytes()).is_some())
}
