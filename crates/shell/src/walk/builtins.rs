//! Commands that change the shell itself.

use super::{Outcome, Walker};
use crate::{
    Unknown,
    scope::Scope,
    word::{Rest, Word},
};

impl Walker {
    /// `None` if the command is not one of these.
    pub(super) fn builtin(&mut self, words: &[Word], scope: &Scope) -> Result<Option<Outcome>, Unknown> {
        let arguments = &words[1..];
        let outcome = match words[0].text() {
            Some("cd") => self.change_folder(arguments, scope)?,
            Some("read") => self.read_line(arguments, scope.clone())?,
            Some("set") if only_stops_on_errors(arguments) => Outcome::same(scope.clone()),
            // Walking on past it can only claim too much.
            Some("exit") => Outcome::same(scope.clone()),
            _ => return Ok(None),
        };
        self.change_shell()?;
        Ok(Some(outcome))
    }

    fn change_folder(&mut self, arguments: &[Word], scope: &Scope) -> Result<Outcome, Unknown> {
        let target = match arguments {
            [] => scope.variable("HOME"),
            [target] if !target.start.starts_with('-') => target.clone(),
            _ => return Err(Unknown::Argument("cd")),
        };
        self.claims.enter(scope, &target);
        let mut passed = scope.clone();
        passed.folders = scope.paths(&target).map(Into::into);
        Ok(Outcome { passed, failed: scope.clone() })
    }

    fn read_line(&mut self, arguments: &[Word], mut scope: Scope) -> Result<Outcome, Unknown> {
        for argument in arguments.iter().skip_while(|argument| argument.is("-r")) {
            let name =
                argument.text().filter(|name| !name.starts_with('-')).ok_or(Unknown::Argument("read"))?;
            self.assign(name, Word::unknown(Rest::Text), &mut scope)?;
        }
        Ok(Outcome::same(scope))
    }
}

/// As `set -euo pipefail` does.
fn only_stops_on_errors(arguments: &[Word]) -> bool {
    let is_known = |flags: &str| {
        flags
            .strip_prefix(['-', '+'])
            .is_some_and(|letters| letters.bytes().all(|byte| b"euo".contains(&byte)))
    };
    arguments.iter().all(|word| word.is("pipefail") || word.text().is_some_and(is_known))
}
