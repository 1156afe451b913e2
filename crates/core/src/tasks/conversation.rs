//! Does what the loop machine says: sends requests, runs replies, and keeps the history.

use std::fmt;

use serde_json::Value;

use super::{
    options::RunOptions,
    process::{enclosing_call, with_process},
    toolbox::{Toolbox, parsed},
};
use crate::{
    Error, ErrorCode, Input,
    machine::{Exit, Loop, LoopAction, LoopEvent, LoopOptions, Opening, Steering, Summary, mend_request},
};

/// What a loop came to.
#[derive(Clone, Debug)]
pub struct Finished {
    /// Claude's last message.
    pub reply: Value,
    /// The whole history, with every finished result.
    pub messages: Vec<Value>,
    /// Why the loop ended.
    pub exit: Exit,
    /// Its usage and stats, and the state to store if it paused.
    pub summary: Summary,
}

/// Why a loop failed, with the history so far.
#[derive(Clone, Debug)]
pub struct LoopError {
    /// Its code is [`ErrorCode::Client`] if a request failed.
    pub error: Error,
    /// The whole history, with every finished result.
    pub messages: Vec<Value>,
}

impl fmt::Display for LoopError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(formatter)
    }
}

impl std::error::Error for LoopError {}

impl Toolbox {
    /// Sends a Messages request with these tools added, and answers calls until Claude is done.
    ///
    /// `send` posts a request and gives the reply. When the API refuses, its error should be the response's body.
    pub async fn run_loop<Sending, Refusal>(
        &self,
        mut request: Value,
        options: &RunOptions,
        send: impl FnMut(Value) -> Sending,
    ) -> Result<Finished, LoopError>
    where
        Sending: Future<Output = Result<Value, Refusal>>,
        Refusal: fmt::Display,
    {
        let opening = Opening::read(Input::Text(&request.to_string()))
            .map_err(|error| LoopError { error, messages: Vec::new() })?;
        let mut messages = take_messages(&mut request);
        match self.converse(opening, request, &mut messages, options, send).await {
            Ok((reply, exit, summary)) => Ok(Finished { reply, messages, exit, summary }),
            Err(error) => Err(LoopError { error, messages }),
        }
    }

    async fn converse<Sending, Refusal>(
        &self,
        opening: Opening,
        mut request: Value,
        messages: &mut Vec<Value>,
        options: &RunOptions,
        mut send: impl FnMut(Value) -> Sending,
    ) -> Result<(Value, Exit, Summary), Error>
    where
        Sending: Future<Output = Result<Value, Refusal>>,
        Refusal: fmt::Display,
    {
        let definitions = self.definitions();
        let mut machine = start(opening, &definitions, options);
        let mut options = options.clone();
        let (mut reply, mut results, mut failure) = (Value::Null, Vec::new(), String::new());
        while let Some(action) = machine.poll() {
            let mut to_run = None;
            match action {
                LoopAction::Define { places } => {
                    let mut tools = request["tools"].as_array().cloned().unwrap_or_default();
                    tools.extend(places.into_iter().map(|place| definitions[place].clone()));
                    request["tools"] = tools.into();
                }
                LoopAction::Send { from, until, extra, set, omit } => {
                    let mut body = request.as_object().cloned().unwrap_or_default();
                    let sent = messages[from..until]
                        .iter()
                        .cloned()
                        .chain(extra.iter().map(|message| parsed(message)));
                    body.insert("messages".into(), sent.collect());
                    body.extend(set.iter().map(|(name, value)| (name.clone(), parsed(value))));
                    body.retain(|name, _| !omit.contains(&name.as_str()));
                    match send(body.into()).await.map_err(|refusal| refusal.to_string()) {
                        Ok(answer) => to_run = Some(answer),
                        Err(said) => {
                            machine.handle(LoopEvent::Failed(&said))?;
                            failure = said;
                        }
                    }
                }
                LoopAction::Resume => to_run = Some(messages.last().cloned().unwrap_or_default()),
                LoopAction::Record { keep, messages: added, with_results } => {
                    messages.truncate(keep);
                    messages.extend(added.iter().map(|message| parsed(message)));
                    messages.extend(results.drain(..).filter(|_| with_results));
                }
                LoopAction::Mend => mend(&mut request, messages)?,
                LoopAction::Consult { .. } => machine.handle(LoopEvent::Steered(Steering::default()))?,
                LoopAction::Fail => break,
                LoopAction::Exit { exit } => return Ok((reply, exit, machine.summary())),
            }
            if let Some(answer) = to_run {
                let conclusion = self.open(&options, machine.surroundings())?.with_reply(&answer).await?;
                machine.handle(LoopEvent::Concluded(&conclusion))?;
                results = conclusion.messages.iter().map(|message| parsed(message)).collect();
                (reply, options.settings.resume) = (answer, None);
            }
        }
        Err(Error::new(ErrorCode::Client, failure))
    }
}

fn start(opening: Opening, definitions: &[Value], options: &RunOptions) -> Loop {
    let identity =
        |definition: &Value| definition["name"].as_str().or(definition["type"].as_str()).map(String::from);
    let options = LoopOptions {
        max_turns: options.max_turns.map(f64::from),
        resume: options.settings.resume.clone(),
        parent: enclosing_call(),
        definitions: definitions.iter().filter_map(identity).collect(),
    };
    with_process(|process| Loop::new(opening, options, &process.engine))
}

fn take_messages(request: &mut Value) -> Vec<Value> {
    request["messages"].as_array_mut().map(std::mem::take).unwrap_or_default()
}

fn mend(request: &mut Value, messages: &mut Vec<Value>) -> Result<(), Error> {
    request["messages"] = messages.clone().into();
    let json = request.to_string();
    if let Ok(mended) = serde_json::from_str(&mend_request(Input::Text(&json))?.to_text(&json)) {
        *request = mended;
    }
    *messages = take_messages(request);
    Ok(())
}
