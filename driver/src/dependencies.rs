//! Make rules for `-M` and its kin. They come from a run of the host compiler on the user's own file, because the
//! text that it compiles has lost its `#include` lines.

use crate::cache;
use crate::error::Result;
use crate::job::Job;
use crate::settings::{DependencyOutput, Source, Stage, Tool};
use acc_source::Language;
use std::collections::BTreeSet;

/// `flag` is `-M` or `-MM`.
pub fn rule(job: &Job, flag: &str) -> Result<Vec<u8>> {
    let mut rule = host_rule(job, flag)?;
    // The cache may be deleted, and Make stops at a missing file unless that has a rule.
    let cached: BTreeSet<_> = words(&rule).filter(|word| cache::holds(word)).map(<[u8]>::to_vec).collect();
    rule.extend(cached.iter().flat_map(|file| [file, &b":\n"[..]].concat()));
    Ok(rule)
}

/// The names in a rule, with their spaces still escaped.
fn words(rule: &[u8]) -> impl Iterator<Item = &[u8]> {
    let pieces = rule.chunk_by(|&before, &byte| !byte.is_ascii_whitespace() || (before, byte) == (b'\\', b' '));
    pieces.map(<[u8]>::trim_ascii).filter(|word| !word.ends_with(b":"))
}

fn host_rule(job: &Job, flag: &str) -> Result<Vec<u8>> {
    let settings = job.settings;
    let source = Source { needs_preprocessing: true, ..job.source.clone() };
    let mut command = job.reader(&source, &[flag, "-w"])?;
    command.args(settings.passed_to(&[Tool::Dependencies]));
    let has_target = settings.passed_to(&[Tool::Dependencies]).any(|flag| flag == "-MT" || flag == "-MQ");
    let is_beside =
        matches!(settings.dependencies.output, DependencyOutput::Beside(_)) && settings.stage > Stage::Check;
    if let Some(output) = settings.output.as_ref().filter(|_| is_beside && !has_target) {
        command.arg("-MQ").arg(output);
    }
    if source.language == Language::C {
        return job.session.read(&mut command);
    }

    // gfortran writes module files while it lists them, and those of the real compilation must stay.
    let modules = job.session.new_folder()?;
    let rule = job.session.read(command.arg("-J").arg(&modules))?;
    let real_folder = format!("{}/", settings.fortran.module_folder.display());
    let real_folder = real_folder.trim_start_matches("./");
    let rule = String::from_utf8_lossy(&rule).replace(&format!("{}/", modules.display()), real_folder);
    Ok(rule.replace(&*job.readable_file(&source)?.to_string_lossy(), &source.path.to_string_lossy()).into_bytes())
}

pub fn write_beside(job: &Job, flag: &str) -> Result<()> {
    let beside_output = job.settings.output.as_ref().map(|output| output.with_extension("d"));
    let file = job.settings.dependencies.file.clone().or(beside_output).unwrap_or_else(|| job.source.renamed("d"));
    job.session.publish_bytes(&rule(job, flag)?, &file)
}
