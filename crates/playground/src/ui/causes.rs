//! Why a conversation may have few parallel calls.

use leptos::prelude::*;
use toolbatch::profile::{Cause, CauseId};

use super::controls::*;

pub fn view(found: &[Cause]) -> AnyView {
    let cause = |cause: &Cause| {
        let title = match cause.cause {
            CauseId::SplitResults => "Results go back in separate messages",
            CauseId::SwitchedOff => "Parallel calls are switched off",
            CauseId::DiscouragingPrompt => "The prompt speaks against parallel calls",
            CauseId::SilentPrompt => "The prompt does not ask for parallel calls",
        };
        let parts =
            vec![span("severity", title), sentence("", &cause.evidence), sentence("muted", cause.fix)];
        group("diagnostic warning cause", parts)
    };
    group("diagnostics", found.iter().map(cause).collect())
}
