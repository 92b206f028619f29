//! One parser under libFuzzer, which owns the command line. `scripts/fuzz` names the parser in `ACC_FUZZ_PARSER`, and
//! starts this in a folder that has a `corpus`.

#![no_main]

use acc_fuzz::{PARSERS, Parser, mutate};
use fastrand::Rng;
use libfuzzer_sys::{fuzz_crossover, fuzz_mutator, fuzz_target, fuzzer_mutate};
use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs, process};

static PARSER: LazyLock<&Parser> = LazyLock::new(|| {
    Parser::named(&env::var("ACC_FUZZ_PARSER").unwrap_or_default()).unwrap_or_else(|| {
        eprintln!("the parsers are: {}", PARSERS.map(|parser| parser.name).join(", "));
        process::exit(2)
    })
});

fn plant_seeds() {
    for (number, seed) in (PARSER.seeds)().iter().enumerate() {
        fs::write(format!("corpus/seed-{number}"), seed).expect("the corpus can be written");
    }
}

/// Copies as much of `text` as fits, and returns its length.
fn fill(buffer: &mut [u8], text: &[u8]) -> usize {
    let length = text.len().min(buffer.len());
    buffer[..length].copy_from_slice(&text[..length]);
    length
}

fuzz_target!(init: plant_seeds(), |input: &[u8]| assert!(PARSER.survives(input, Path::new("."))));

fuzz_mutator!(|buffer: &mut [u8], length: usize, most: usize, seed: u32| {
    let mut random = Rng::with_seed(seed.into());
    if random.u8(..3) == 0 {
        return fuzzer_mutate(buffer, length, most);
    }
    let mutant = mutate(&buffer[..length], &buffer[..length], &mut random);
    fill(&mut buffer[..most], &mutant)
});

fuzz_crossover!(|input: &[u8], donor: &[u8], buffer: &mut [u8], seed: u32| {
    fill(buffer, &mutate(input, donor, &mut Rng::with_seed(seed.into())))
});
