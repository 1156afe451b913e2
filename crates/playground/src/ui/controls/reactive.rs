//! Views that follow signals.

use std::{ops::Range, sync::Arc};

use leptos::prelude::*;

use super::closures::{Action, Getter};

pub fn nothing() -> AnyView {
    ().into_any()
}

/// A view that is drawn again when a signal that it read changes.
pub fn dynamic(draw: impl Getter<AnyView>) -> AnyView {
    fn erased(draw: Arc<dyn Getter<AnyView>>) -> AnyView {
        (move || draw.value()).into_any()
    }
    erased(Arc::new(draw))
}

/// A view for each index. It is drawn once and stays while its index does, so that its fields keep the focus.
pub fn repeated(
    indexes: impl Getter<Range<usize>>,
    draw: impl Fn(usize) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    fn erased(
        indexes: Arc<dyn Getter<Range<usize>>>,
        draw: Arc<dyn Fn(usize) -> AnyView + Send + Sync>,
    ) -> AnyView {
        let draw = move |index| untrack(|| draw(index));
        view! { <For each=move || indexes.value() key=|index| *index children=draw /> }.into_any()
    }
    erased(Arc::new(indexes), Arc::new(draw))
}

/// Shows a view while a condition holds.
pub fn when(condition: impl Getter<bool>, draw: impl Getter<AnyView>) -> AnyView {
    fn erased(condition: Arc<dyn Getter<bool>>, draw: Arc<dyn Getter<AnyView>>) -> AnyView {
        repeated(move || 0..usize::from(condition.value()), move |_| draw.value())
    }
    erased(Arc::new(condition), Arc::new(draw))
}

/// Performs `action` soon, and again when a signal that it read changes.
pub fn effect(action: impl Action) {
    fn erased(action: Arc<dyn Action>) {
        Effect::new(move |_| action.perform());
    }
    erased(Arc::new(action));
}
