//! A view of the inspected history, while that can be read.

use leptos::prelude::*;
use toolbatch::inspect::Inspection;

use crate::{
    app::App,
    ui::controls::{dynamic, nothing},
};

pub fn inspected(app: App, draw: impl Fn(&Inspection) -> AnyView + Send + Sync + 'static) -> AnyView {
    fn erased(app: App, draw: Box<dyn Fn(&Inspection) -> AnyView + Send + Sync>) -> AnyView {
        dynamic(move || match &*app.inspection.read() {
            Ok(inspection) => draw(inspection),
            Err(_) => nothing(),
        })
    }
    erased(app, Box::new(draw))
}
