//! A short seeded batch for each parser.

use crate::{Parser, mutate};
use fastrand::Rng;

fn check(name: &str, rounds: u64) {
    let parser = Parser::named(name).unwrap();
    let (seeds, folder) = ((parser.seeds)(), tempfile::tempdir().unwrap());
    for round in 0..rounds {
        let mut random = Rng::with_seed(round);
        let [seed, donor] = [(); 2].map(|()| random.choice(&seeds).unwrap());
        let input = mutate(seed, donor, &mut random);
        assert!(parser.survives(&input, folder.path()), "round {round}:\n{}", String::from_utf8_lossy(&input));
    }
}

#[test]
fn directives() {
    check("directives", 5000);
}

#[test]
fn c() {
    check("c", 100);
}

#[test]
fn free_form() {
    check("free-form", 100);
}

#[test]
fn fixed_form() {
    check("fixed-form", 100);
}

#[test]
fn module_file() {
    check("module-file", 200);
}

#[test]
fn command_line() {
    check("command-line", 200);
}
