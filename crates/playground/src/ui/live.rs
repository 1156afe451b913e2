//! Live mode's controls. The key and the address are signals of their own, so nothing that stores or shares work can reach them.

use leptos::{prelude::*, task::spawn_local};
use web_sys::AbortController;

use super::{controls::*, numbers::count};
use crate::{
    app::App,
    live::{DEFAULT_ADDRESS, send},
    model::{
        live::{live_turn, reply_text, with_prompt},
        session::{MOST_TURNS, Turn},
    },
};

#[derive(Clone, Copy)]
pub struct Connection {
    key: RwSignal<String>,
    address: RwSignal<String>,
    follow_up: RwSignal<String>,
    /// What has arrived, while a reply is on its way.
    progress: RwSignal<Option<String>>,
    failure: RwSignal<String>,
    controller: StoredValue<Option<AbortController>, LocalStorage>,
}

impl Connection {
    pub fn new(app: App) -> Self {
        let [key, address, follow_up, failure] =
            ["", DEFAULT_ADDRESS, "", ""].map(|text| RwSignal::new(String::from(text)));
        let connection = Self {
            key,
            address,
            follow_up,
            failure,
            progress: RwSignal::new(None),
            controller: StoredValue::new_local(None),
        };
        // A reply on its way belongs to the work that asked for it.
        Effect::new(move |_| {
            app.replaced.track();
            connection.stop();
            failure.set(String::new());
        });
        connection
    }

    fn stop(self) {
        self.controller.with_value(|controller| controller.iter().for_each(AbortController::abort));
    }

    async fn exchange(self, app: App) -> Result<(), String> {
        let prompt =
            if untrack(|| is_finished(app)) { self.follow_up.get_untracked() } else { String::new() };
        if app.session.read_untracked().live_turns.len() >= MOST_TURNS {
            return Err(format!("The playground holds at most {MOST_TURNS} turns."));
        } else if untrack(|| is_finished(app)) && prompt.trim().is_empty() {
            return Err("Claude is done. Type the next message to go on.".into());
        }
        let request = with_prompt(&app.conversation.read_untracked().request, &prompt);
        let controller = AbortController::new().map_err(|_| "This browser cannot stream.")?;
        let signal = controller.signal();
        self.controller.set_value(Some(controller));
        self.progress.set(Some("Waiting for Claude…".into()));
        let progress = |text: String, calls| {
            self.progress.set(Some(format!("{text} ({} so far)", count(calls, "call"))))
        };
        let reply = send(
            self.address.get_untracked().trim(),
            self.key.get_untracked().trim(),
            &request,
            &signal,
            progress,
        )
        .await;
        if signal.aborted() {
            return Ok(());
        }
        let turn = live_turn(&app.session.read_untracked(), prompt, &reply?)?;
        self.follow_up.set(String::new());
        app.edit(|session| {
            session.turn = session.live_turns.len();
            session.live_turns.push(turn);
        });
        Ok(())
    }
}

fn is_finished(app: App) -> bool {
    app.read(|session| session.live_turns.last().is_some_and(Turn::is_final))
}

pub fn view(app: App, connection: Connection) -> AnyView {
    let Connection { key, address, follow_up, progress, failure, .. } = connection;
    let start = move || {
        failure.set(String::new());
        spawn_local(async move {
            failure.set(connection.exchange(app).await.err().unwrap_or_default());
            progress.set(None);
        });
    };
    let text_field = |label, kind, signal: RwSignal<String>| {
        field(label, kind, move || signal.get(), move |text| signal.set(text))
    };
    let is_waiting = Memo::new(move |_| progress.read().is_some());
    let action =
        dynamic(move || match app.read(|session| session.live_turns.is_empty()) || is_finished(app) {
            _ if is_waiting.get() => button("Stop", "", move || connection.stop()),
            true => button("Send to Claude", "primary", start),
            false => button("Send the results", "primary", start),
        });
    let outcome = dynamic(move || {
        let reply = app.read(|session| {
            session.current().and_then(|turn| Some((turn.calls.len(), reply_text(turn.reply.as_ref()?))))
        });
        match (progress.get(), failure.get(), reply) {
            (Some(text), ..) => quote(text),
            (_, failure, _) if !failure.is_empty() => sentence("problem", &failure),
            (.., Some((calls, text))) => group(
                "stack",
                vec![
                    if text.is_empty() { nothing() } else { quote(text) },
                    sentence(
                        "effect",
                        &match calls {
                            0 => "Claude made no calls.".into(),
                            1 => "Claude made one call, so nothing ran in parallel.".into(),
                            _ => format!("Claude made {calls} calls in parallel."),
                        },
                    ),
                ],
            ),
            _ => nothing(),
        }
    });
    group(
        "item",
        vec![
            group(
                "row",
                vec![
                    text_field("API key", Field::Secret, key),
                    text_field("API address", Field::Code, address),
                ],
            ),
            sentence(
                "muted",
                "The key stays in this tab's memory and goes only to that address. The request is billed to it.",
            ),
            when(move || is_finished(app), move || text_field("Your next message", Field::Line, follow_up)),
            group(
                "row",
                vec![
                    action,
                    when(
                        move || app.read(|session| !session.live_turns.is_empty()) && !is_waiting.get(),
                        move || {
                            button("Start again", "", move || {
                                app.remove(|session| session.live_turns.clear())
                            })
                        },
                    ),
                ],
            ),
            view! { <div aria-live="polite">{outcome}</div> }.into_any(),
        ],
    )
}
