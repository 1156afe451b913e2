//! The `toolbatch` command, as a state machine without I/O.
//!
//! A host makes a [`Command`], and then performs each [`Action`] that [`Command::poll`] gives, until
//! [`Action::Exit`]. Some actions need an [`Event`] for an answer before the next poll.
//!
//! ```
//! use toolbatch::command::{Action, Command, Event, FileFacts, Terminals};
//!
//! let mut stdin: &[u8] = br#"[{"role": "user", "content": "Hello."}]"#;
//! let mut command = Command::new(&["check".into()], Terminals::default());
//! let mut printed = Vec::new();
//! let status = loop {
//!     match command.poll() {
//!         Action::Open(_) => command.handle(Event::Opened(FileFacts::default())),
//!         Action::Read => command.handle(Event::Bytes(std::mem::take(&mut stdin))),
//!         Action::Print(bytes) | Action::PrintError(bytes) => printed.extend(bytes),
//!         Action::Replace { .. } => unreachable!("only `repair --write` replaces a file"),
//!         Action::Exit(status) => break status,
//!     }
//! };
//! assert_eq!((status, &printed[..]), (0, &b"<stdin>: no faults (messages; no calls)\n"[..]));
//! ```

mod arguments;
mod check;
mod console;
mod explain;
mod folder;
mod job;
mod machine;
mod profile;
mod protocol;
mod render;
mod repair;

pub use machine::Command;
pub use protocol::{Action, Event, FileFacts, Terminals};
