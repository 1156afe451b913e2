//! As `wasm-bindgen INPUT --target web --out-dir FOLDER --out-name NAME`, with nothing left in for debugging.

mod panics;

use std::error::Error;

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [input, folder, name] = &arguments[..] else {
        return Err("usage: toolbatch-bindgen INPUT FOLDER NAME".into());
    };
    let mut bindgen = Bindgen::new();
    bindgen.input_path(input).out_name(name).typescript(true).omit_default_module_path(true);
    bindgen.remove_name_section(true).remove_producers_section(true);
    let mut output = bindgen.web(true)?.generate_output()?;
    panics::shorten(output.wasm_mut());
    Ok(output.emit(folder)?)
}
