//! Work as it is saved and shared. Every later release must read what this one writes.
//!
//! Version 1 is the line `v1`, a line of JSON with the session, and then the pasted text, if any, after a
//! further line break. A link is `v1.` and the same text, deflated and in URL-safe base64.
//! A field that is added to the session is optional, and is written only where it is set.

use std::sync::Arc;

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use miniz_oxide::{
    deflate::compress_to_vec,
    inflate::{TINFLStatus, decompress_to_vec_with_limit},
};

use super::{live::freeze, session::Session, shell::Shell};

const VERSION: &str = "v1";
const MOST_LINK_BYTES: usize = 32 << 20;
/// Browsers refuse addresses of about twice this length.
const MOST_LINK_LENGTH: usize = 1 << 20;
const MOST_SESSION_BYTES: usize = 4 << 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Work {
    pub session: Session,
    /// The history in the Inspect and Replay views, when it is not the session's own conversation.
    pub pasted: Option<Arc<str>>,
}

pub fn session_text(session: &Session) -> String {
    format!("{VERSION}\n{}", serde_json::to_string(session).unwrap_or_default())
}

impl Work {
    pub fn from_text(text: &str) -> Result<Self, String> {
        let mut parts = text.splitn(3, '\n');
        require_version(parts.next())?;
        let mut session = Session::from_json(parts.next().ok_or("it is cut short")?)?;
        freeze_unmarked_turns(&mut session);
        Ok(Self { session, pasted: parts.next().map(Arc::from) })
    }

    pub fn to_text(&self) -> String {
        let session = session_text(&self.session);
        match &self.pasted {
            Some(pasted) => format!("{session}\n{pasted}"),
            None => session,
        }
    }

    pub fn to_link(&self) -> Result<String, String> {
        let too_large = "This is too large for a link. Download the history instead.";
        let text = self.to_text();
        if text.len() > MOST_LINK_BYTES || !has_small_session(&text) {
            return Err(too_large.into());
        }
        let link = format!("{VERSION}.{}", URL_SAFE_NO_PAD.encode(compress_to_vec(text.as_bytes(), 6)));
        if link.len() > MOST_LINK_LENGTH {
            return Err(too_large.into());
        }
        Ok(link)
    }

    pub fn from_link(link: &str) -> Result<Self, String> {
        let work = unpack(link).and_then(|text| Self::from_text(&text));
        work.map_err(|why| format!("This link cannot be opened: {why}."))
    }
}

fn unpack(link: &str) -> Result<String, String> {
    let (version, data) = link.split_once('.').ok_or("it is not a toolbatch link")?;
    require_version(Some(version))?;
    let damaged = "it is damaged or cut short";
    let deflated = URL_SAFE_NO_PAD.decode(data).map_err(|_| damaged)?;
    let bytes = match decompress_to_vec_with_limit(&deflated, MOST_LINK_BYTES) {
        Ok(bytes) => bytes,
        Err(error) if error.status == TINFLStatus::HasMoreOutput => {
            return Err(format!("it holds more than {} MiB", MOST_LINK_BYTES >> 20));
        }
        Err(_) => return Err(damaged.into()),
    };
    let text = String::from_utf8(bytes).map_err(|_| damaged)?;
    if !has_small_session(&text) {
        return Err(format!("its script is larger than {} MiB", MOST_SESSION_BYTES >> 20));
    }
    Ok(text)
}

/// Version 1 may hold real turns with no stop reason, no question, and no record of what answered them.
fn freeze_unmarked_turns(session: &mut Session) {
    let mut turns = std::mem::take(&mut session.live_turns);
    if let Some(first) = turns.first_mut()
        && first.prompt.is_empty()
        && first.stop_reason.is_empty()
    {
        first.prompt.clone_from(&session.user);
    }
    if let Some((_, sent)) = turns.split_last_mut() {
        // Such work has no shell tools.
        freeze(session, sent, Shell::NotLoaded);
    }
    session.live_turns = turns;
}

fn has_small_session(text: &str) -> bool {
    text.split('\n').nth(1).is_none_or(|json| json.len() <= MOST_SESSION_BYTES)
}

fn require_version(version: Option<&str>) -> Result<(), String> {
    if version == Some(VERSION) {
        Ok(())
    } else {
        Err("it has a version that this release does not know".into())
    }
}
