//! Valid inputs for each parser, taken from the tests and the docs so that they keep up with the product.

use flate2::read::GzDecoder;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Stands in for the system's headers, which would be most of every input.
const C_PRELUDE: &str = "typedef unsigned long size_t; typedef long int64_t; typedef unsigned char uint8_t;
double sqrt(double), fabs(double), fmax(double, double); int printf(const char *, ...); void *malloc(size_t);
enum { CASES = 9 };
#define bool _Bool
#define complex _Complex
#define AGREE(function) _Pragma(\"acc serial\") function(1)
";

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else { return vec![path.to_owned()] };
    entries.flatten().flat_map(|entry| files_under(&entry.path())).collect()
}

fn test_sources(suffix: &str) -> Vec<Vec<u8>> {
    let mut paths = files_under(&in_project("testsuite"));
    paths.retain(|path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(suffix)));
    paths.sort();
    paths.iter().map(|path| fs::read(path).expect("the file was just listed")).collect()
}

pub fn directives() -> Vec<Vec<u8>> {
    let sources = [test_sources("c"), test_sources("f90")].concat().join(&b'\n');
    let sources = String::from_utf8_lossy(&sources);
    let lines = sources.lines().map(str::trim_start);
    let texts = lines.filter_map(|line| line.strip_prefix("#pragma acc ").or_else(|| line.strip_prefix("!$acc ")));
    texts.map(Vec::from).collect()
}

pub fn c() -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let file = folder.path().join("seed.c");
    let preprocess = |source: &Vec<u8>| {
        let text = C_PRELUDE.to_owned() + &String::from_utf8_lossy(source).replace("#include", "//");
        fs::write(&file, text).expect("the folder is ours");
        let flags = ["-E", "-dD", "-undef", "-nostdinc", "seed.c"];
        Command::new("gcc").args(flags).current_dir(&folder).output().expect("gcc is installed").stdout
    };
    test_sources("c").iter().map(preprocess).collect()
}

pub fn free_form() -> Vec<Vec<u8>> {
    test_sources("f90")
}

pub fn fixed_form() -> Vec<Vec<u8>> {
    test_sources("f")
}

pub fn module_files() -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let mut compiler = Command::new("gfortran");
    compiler.args(["-w", "-fsyntax-only"]).arg(in_project("frontend-fortran/src/modules/sample.f90"));
    assert!(compiler.current_dir(&folder).status().expect("gfortran is installed").success());
    let mut text = Vec::new();
    let file = File::open(folder.path().join("m.mod"));
    file.and_then(|file| GzDecoder::new(file).read_to_end(&mut text)).expect("gfortran writes gzip");
    vec![text]
}

/// One for each row of the flags' page.
pub fn command_lines() -> Vec<Vec<u8>> {
    let page = fs::read_to_string(in_project("docs/flags.md")).expect("the page exists");
    let cells = page.lines().filter_map(|row| Some(row.strip_prefix("| `")?.split_once(" |")?.0));
    let line = |cell: &str| match cell.starts_with('-') {
        true => format!("a.c {} 'b c.f90'", cell.replace(['`', '[', ']'], "")),
        false => format!("-ta={}", cell.replace('`', "").replace(' ', ",")),
    };
    cells.map(|cell| line(cell).into_bytes()).collect()
}
