//! Work as it may leave the page. Links, embed code and storage all get theirs from here.

use std::sync::Arc;

use super::{credentials::Credentials, stored::Work, texts::texts_of};

/// Keeps what it has found in a pasted text, which may be large and seldom changes.
#[derive(Default)]
pub struct Redactor {
    /// What has stood in live mode's key field.
    keys: Vec<String>,
    address: String,
    pasted: Option<Arc<str>>,
    in_pasted: Credentials,
    /// What `clean_pasted` was made with.
    removed: Credentials,
    clean_pasted: Option<Arc<str>>,
}

impl Redactor {
    /// A key stays known after its field is cleared, and replaces its own half-typed forms.
    pub fn learn_key(&mut self, key: &str) {
        self.keys.retain(|known| !key.starts_with(known.as_str()));
        if !self.keys.iter().any(|known| known.starts_with(key)) {
            self.keys.push(key.into());
        }
    }

    pub fn learn_address(&mut self, address: &str) {
        self.address = address.into();
    }

    /// Those of live mode's connection.
    pub fn live_credentials(&self) -> Credentials {
        self.with_live(Credentials::default())
    }

    fn with_live(&self, mut credentials: Credentials) -> Credentials {
        for key in &self.keys {
            credentials.learn_key(key);
        }
        credentials.learn_from(&self.address);
        credentials
    }

    pub fn redact(&mut self, mut work: Work) -> Work {
        let is_pasted_new = work.pasted != self.pasted;
        if is_pasted_new {
            self.in_pasted = Credentials::default();
            self.in_pasted.learn_from(work.pasted.as_deref().unwrap_or_default());
        }
        self.pasted = work.pasted;

        let mut credentials = self.with_live(self.in_pasted.clone());
        let texts = texts_of(&mut work.session);
        for text in &texts {
            credentials.learn_from(text);
        }
        for text in texts {
            if let Some(clean) = credentials.remove_from(text) {
                *text = clean;
            }
        }

        if is_pasted_new || credentials != self.removed {
            let clean = self.pasted.as_ref().and_then(|pasted| credentials.remove_from(pasted));
            self.clean_pasted = clean.map(Arc::from).or_else(|| self.pasted.clone());
            self.removed = credentials;
        }
        Work { session: work.session, pasted: self.clean_pasted.clone() }
    }
}
