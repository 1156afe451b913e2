//! A view of the inspected history, while that can be read.

use leptos::prelude::*;
use toolbatch::inspect::Inspection;

use super::controls::{dynamic, nothing};
use crate::app::App;

pub fn inspected(app: App, draw: impl Fn(&Inspection) -> AnyView + Send + Sync + 'static) -> AnyView {
    fn erased(app: App, draw: Box<dyn Fn(&Inspection) -> AnyView + Send + Sync>) -> AnyView {
        dynamic(move || {
            app.inspection.read().as_ref().map_or_else(|_| nothing(), |inspection| draw(inspection))
        })
    }
    erased(app, Box::new(draw))
}
