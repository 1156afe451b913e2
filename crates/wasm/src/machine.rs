//! The engine and its loops.

use std::{cell::OnceCell, sync::Arc};

use toolbatch::machine::{
    self, Action, Conclusion, Engine, Event, Files, Found, Handler, LoopAction, LoopEvent, Output, Steering,
    Surroundings,
};
use wasm_bindgen::prelude::*;

use crate::{Thrown, read, text_of, throw, write};

#[wasm_bindgen]
extern "C" {
    /// See `js/platform.ts`.
    pub type FileSystem;
    #[wasm_bindgen(method)]
    fn home(this: &FileSystem) -> Option<String>;
    #[wasm_bindgen(method)]
    fn find(this: &FileSystem, path: &str) -> Option<String>;
    #[wasm_bindgen(method)]
    fn compose(this: &FileSystem, text: &str) -> String;

    /// The texts that a batch's tools gave.
    pub type Texts;
    #[wasm_bindgen(method, js_name = heldBytes)]
    fn held_bytes(this: &Texts, place: usize) -> Vec<u8>;

    /// Makes the objects of a batch's actions. Those that every batch has are cheaper to make than to parse.
    /// See `js/batch/actions.ts`.
    pub type Actions;
    #[wasm_bindgen(method)]
    fn describe(
        this: &Actions,
        place: usize,
        id: &str,
        name: &str,
        input: &str,
        tool: usize,
        cwd: Option<&str>,
        session: bool,
    ) -> JsValue;
    #[wasm_bindgen(method)]
    fn start(this: &Actions, place: usize) -> JsValue;
    #[wasm_bindgen(method)]
    fn conclude(this: &Actions) -> JsValue;
    #[wasm_bindgen(method)]
    fn parse(this: &Actions, json: &str) -> JsValue;
}

thread_local! {
    static FILE_SYSTEM: OnceCell<FileSystem> = const { OnceCell::new() };
}

struct HostFiles;

impl Files for HostFiles {
    fn home(&self) -> Option<String> {
        FILE_SYSTEM.with(|files| files.get()?.home())
    }

    fn find(&self, path: &str) -> Option<Found> {
        serde_json::from_str(&FILE_SYSTEM.with(|files| files.get()?.find(path))?).ok()
    }

    fn compose(&self, text: &str) -> String {
        FILE_SYSTEM.with(|files| files.get().map_or_else(|| text.into(), |files| files.compose(text)))
    }
}

#[wasm_bindgen]
pub struct Toolbox(Arc<machine::Toolbox>);

#[wasm_bindgen]
impl Toolbox {
    #[wasm_bindgen(constructor)]
    pub fn new(tools: &str) -> Thrown<Self> {
        machine::Toolbox::new(read(tools, "tool")?).map(Self).map_err(throw)
    }
}

#[wasm_bindgen]
pub struct Loop {
    machine: machine::Loop,
    /// Whether there is an `onTurn` to consult.
    is_steered: bool,
}

#[wasm_bindgen]
impl Loop {
    #[wasm_bindgen(constructor)]
    pub fn new(opening: &str, options: &str, is_steered: bool, machine: &Machine) -> Thrown<Self> {
        let machine =
            machine::Loop::new(read(opening, "request")?, read(options, "options")?, &machine.engine);
        Ok(Self { machine: machine.with_held_replies(), is_steered })
    }

    /// All actions up to the next that needs an answer.
    pub fn poll(&mut self) -> Thrown<String> {
        let mut actions = Vec::new();
        while let Some(action) = self.machine.poll() {
            match action {
                LoopAction::Consult { .. } if !self.is_steered => {
                    self.machine.handle(LoopEvent::Steered(Steering::default())).map_err(throw)?
                }
                action => actions.push(action),
            }
        }
        Ok(write(&actions))
    }

    pub fn failed(&mut self, error: &str) -> Thrown<()> {
        self.machine.handle(LoopEvent::Failed(error)).map_err(throw)
    }

    pub fn steered(&mut self, steering: &str) -> Thrown<()> {
        self.machine.handle(LoopEvent::Steered(read(steering, "answer of `onTurn`")?)).map_err(throw)
    }

    pub fn summary(&self) -> String {
        write(&self.machine.summary())
    }

    pub fn open(&self, machine: &mut Machine, toolbox: &Toolbox, options: &str) -> Thrown<u32> {
        machine.open_in(toolbox, options, self.machine.surroundings())
    }

    pub fn conclude(&mut self, machine: &mut Machine, batch: u32, texts: &Texts) -> Thrown<String> {
        let mut conclusion = machine.conclusion(batch, texts)?;
        self.machine.handle(LoopEvent::Concluded(&conclusion)).map_err(throw)?;
        // A loop shows nobody its calls' records.
        conclusion.calls.clear();
        conclusion.places.clear();
        Ok(write(&conclusion))
    }
}

#[wasm_bindgen]
pub struct Machine {
    engine: Engine,
    actions: Actions,
}

#[wasm_bindgen]
impl Machine {
    #[wasm_bindgen(constructor)]
    pub fn new(files: FileSystem, actions: Actions) -> Self {
        FILE_SYSTEM.with(|cell| _ = cell.set(files));
        Self { engine: Engine::for_host(HostFiles), actions }
    }

    pub fn open(&mut self, toolbox: &Toolbox, options: &str) -> Thrown<u32> {
        self.open_in(toolbox, options, Surroundings::default())
    }

    pub fn reply(&mut self, batch: u32, json: &[u8], now: f64) {
        self.engine.handle(batch, Event::Reply(text_of(json)), now.into());
    }

    pub fn bytes(&mut self, batch: u32, bytes: &[u8], now: f64) {
        self.engine.handle(batch, Event::Bytes(bytes), now.into());
    }

    pub fn streamed(&mut self, batch: u32, json: &str, now: f64) {
        self.engine.handle(batch, Event::Streamed(json), now.into());
    }

    pub fn call(&mut self, batch: u32, json: &str, now: f64) {
        self.engine.handle(batch, Event::Call(json), now.into());
    }

    pub fn end(&mut self, batch: u32, now: f64) {
        self.engine.handle(batch, Event::End, now.into());
    }

    pub fn described(&mut self, batch: u32, place: usize, description: &str, now: f64) -> Thrown<()> {
        self.engine.handle(batch, Event::Described(place, read(description, "declaration")?), now.into());
        Ok(())
    }

    pub fn decided(&mut self, batch: u32, place: usize, verdict: &str, shown: &str, now: f64) -> Thrown<()> {
        self.engine.handle(batch, Event::Reviewed(place, read(verdict, "decision")?, shown), now.into());
        Ok(())
    }

    /// The tool has returned a text, which stays with the host.
    pub fn returned_text(&mut self, batch: u32, place: usize, now: f64) {
        self.engine.handle(batch, Event::Returned(place, Output::Held), now.into());
    }

    pub fn settled(&mut self, batch: u32, place: usize, succeeded: bool, json: Option<Vec<u8>>, now: f64) {
        let output = json.map_or(Output::Nothing, |json| Output::Json(text_of(&json).into()));
        let event = if succeeded { Event::Returned(place, output) } else { Event::Threw(place, output) };
        self.engine.handle(batch, event, now.into());
    }

    /// Without a place, the whole batch.
    pub fn cancel(&mut self, batch: u32, place: Option<usize>, now: f64) {
        self.engine.handle(batch, place.map_or(Event::Cancel, Event::CancelCall), now.into());
    }

    pub fn handle_timeout(&mut self, now: f64) {
        self.engine.handle_timeout(now.into());
    }

    pub fn poll(&mut self, batch: u32, now: f64) -> JsValue {
        match self.engine.poll(batch, now.into()) {
            None => JsValue::UNDEFINED,
            Some(Action::Describe { place, id, name, input, handler: Handler { tool, cwd, session } }) => {
                self.actions.describe(place, &id, &name, input.get(), tool, cwd.as_deref(), session)
            }
            Some(Action::Start { place }) => self.actions.start(place),
            Some(Action::Conclude) => self.actions.conclude(),
            Some(action) => self.actions.parse(&write(&action)),
        }
    }

    pub fn poll_woken(&mut self, now: f64) -> Option<u32> {
        self.engine.poll_woken(now.into())
    }

    /// Infinity when there is none.
    pub fn poll_timeout(&self) -> f64 {
        self.engine.poll_timeout().map_or(f64::INFINITY, |due| due.millis())
    }

    pub fn conclude(&mut self, batch: u32, texts: &Texts) -> Thrown<String> {
        Ok(write(&self.conclusion(batch, texts)?))
    }
}

impl Machine {
    fn open_in(&mut self, toolbox: &Toolbox, options: &str, surroundings: Surroundings) -> Thrown<u32> {
        self.engine.open(&toolbox.0, read(options, "options")?, surroundings).map_err(throw)
    }

    fn conclusion(&mut self, batch: u32, texts: &Texts) -> Thrown<Conclusion> {
        self.engine.conclude(batch, &|place| text_of(&texts.held_bytes(place)).into()).map_err(throw)
    }
}
