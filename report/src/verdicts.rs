//! What `-Minfo=accel` says of a file, kept in its object so that a report needs no build log.
//! The section is not loaded at run time. It holds a line of JSON for each object, and the linker joins them.

use crate::Result;
use object::{Object, ObjectSection};
use serde::{Deserialize, Serialize};
use std::{fs, path::Path};

pub const SECTION: &str = ".accc.info";
const VERSION: u32 = 1;

/// These say nothing that a kernel's time beside its loop does not.
const FORMALITIES: [&str; 2] = ["Accelerator kernel generated", "Generating Tesla code"];

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    file: Option<String>,
    report: String,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Verdict {
    /// `None` for a region that was finished at the link.
    pub file: Option<String>,
    pub function: String,
    pub line: u32,
    pub text: String,
}

/// The section's contents for one object.
pub fn record(file: Option<&str>, report: &str) -> Vec<u8> {
    let record = Record { version: VERSION, file: file.map(str::to_owned), report: report.to_owned() };
    (serde_json::to_string(&record).expect("strings and numbers are JSON") + "\n").into_bytes()
}

pub(crate) fn read(program: &Path) -> Result<Vec<Verdict>> {
    let failure = |why: &dyn ToString| format!("cannot read '{}': {}", program.display(), why.to_string());
    if !program.is_file() {
        return Err(failure(&"it is not a file"));
    }
    let bytes = fs::read(program).map_err(|error| failure(&error))?;
    let file = object::File::parse(&*bytes).map_err(|error| failure(&error))?;
    Ok(parse(file.section_by_name(SECTION).and_then(|section| section.data().ok()).unwrap_or_default()))
}

pub(crate) fn parse(section: &[u8]) -> Vec<Verdict> {
    let records = section.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Record>(line).ok());
    records.filter(|record| record.version == VERSION).flat_map(|record| parse_report(&record)).collect()
}

/// A line without a number goes on from the line before.
fn parse_report(record: &Record) -> Vec<Verdict> {
    let (mut function, mut line) = ("", 0);
    let mut verdicts = Vec::new();
    for text in record.report.lines() {
        let Some(text) = text.strip_prefix(' ').map(str::trim_start) else {
            function = text.trim_end_matches(':');
            continue;
        };
        let numbered = text.split_once(", ").and_then(|(number, rest)| Some((number.parse().ok()?, rest)));
        let (number, text) = numbered.unwrap_or((line, text));
        line = number;
        verdicts.push(Verdict {
            file: record.file.clone(),
            function: function.to_owned(),
            line,
            text: text.to_owned(),
        });
    }
    verdicts.retain(|verdict| !FORMALITIES.contains(&&*verdict.text));
    verdicts
}

/// Whether the verdict says why a loop is not parallel.
pub(crate) fn is_obstacle(verdict: &str) -> bool {
    ["prevents", "dependence", "Accelerator restriction", "scalar kernel", "serial kernel"]
        .iter()
        .any(|words| verdict.contains(words))
}
