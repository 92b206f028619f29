//! Feeds damaged input to the parsers that we wrote. They may refuse it, but never panic or hang.
//!
//! `scripts/fuzz` runs one of them under libFuzzer, and `cargo test` gives each a short seeded batch.

mod mutate;
mod parsers;
mod seeds;
#[cfg(test)]
mod tests;

pub use mutate::mutate;

use std::path::Path;
use std::thread;

pub struct Parser {
    pub name: &'static str,
    /// Valid inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
    /// It may keep files in the folder.
    parse: fn(&[u8], &Path),
}

pub const PARSERS: [Parser; 6] = [
    Parser { name: "directives", seeds: seeds::directives, parse: parsers::directive },
    Parser { name: "c", seeds: seeds::c, parse: parsers::c },
    Parser { name: "free-form", seeds: seeds::free_form, parse: parsers::free_form },
    Parser { name: "fixed-form", seeds: seeds::fixed_form, parse: parsers::fixed_form },
    Parser { name: "module-file", seeds: seeds::module_files, parse: parsers::module_file },
    Parser { name: "command-line", seeds: seeds::command_lines, parse: parsers::command_line },
];

impl Parser {
    pub fn named(name: &str) -> Option<&'static Parser> {
        PARSERS.iter().find(|parser| parser.name == name)
    }

    /// Whether it gets through `input` without a panic, on as much stack as the commands give it.
    pub fn survives(&self, input: &[u8], folder: &Path) -> bool {
        let builder = thread::Builder::new().stack_size(accc::STACK_BYTES);
        thread::scope(|scope| {
            builder.spawn_scoped(scope, || (self.parse)(input, folder)).expect("a thread can start").join().is_ok()
        })
    }
}
