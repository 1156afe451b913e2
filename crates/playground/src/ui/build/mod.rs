//! The Build view: the parts of a request, and the request.

mod choice;
pub mod prompt;
mod request;
mod tools;

use leptos::prelude::*;

use super::controls::*;
use crate::app::App;

pub fn view(app: App) -> AnyView {
    let mut tools = tools::view(app);
    if app.is_embedded {
        tools = folded("Edit the tools", tools);
    }
    let form = group("column", vec![prompt::view(app), choice::view(app), tools]);
    group("columns", vec![form, group("column sticky", vec![request::view(app)])])
}
