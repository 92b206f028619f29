//! Reads the settings and marks in a test's comments. One that is misspelt fails the test.

use crate::process::Finished;
use crate::{Outcome, TARGETS, pattern};
use std::fs;
use std::path::{Path, PathBuf};

const KEYS: [&str; 12] = [
    "variant",
    "flags",
    "sources",
    "targets",
    "env",
    "args",
    "stdout",
    "stderr",
    "stdout-not",
    "stderr-not",
    "exit",
    "unchecked",
];
const MARK_KINDS: [&str; 5] = ["error", "warning", "help", "info", "no-info"];

/// One variant of one test file.
pub struct Case {
    pub name: String,
    pub path: PathBuf,
    pub marks: Vec<Mark>,
    pub variant: String,
    settings: Vec<Note>,
}

pub struct Mark {
    pub file: PathBuf,
    pub line: usize,
    pub kind: String,
    pub pattern: String,
}

/// `[CONDITIONS] KEY: VALUE`
#[derive(Clone)]
struct Note {
    conditions: Vec<String>,
    key: String,
    value: String,
}

impl Note {
    fn parse(text: &str, keys: &[&str]) -> Outcome<Note> {
        let text = text.trim();
        let (conditions, rest) = text.strip_prefix('[').and_then(|rest| rest.split_once(']')).unwrap_or(("", text));
        let pair = rest.trim().split_once(':').filter(|(key, _)| keys.contains(key));
        let (key, value) = pair.ok_or_else(|| format!("'{text}' does not start with one of: {}", keys.join(", ")))?;
        let conditions = conditions.split_whitespace().map(str::to_owned).collect();
        Ok(Note { conditions, key: key.to_owned(), value: value.trim().to_owned() })
    }

    /// It must name the variant if it names any, and likewise the target.
    fn holds_for(&self, variant: &str, target: &str) -> bool {
        let (targets, variants): (Vec<&str>, Vec<&str>) =
            self.conditions.iter().map(String::as_str).partition(|name| TARGETS.contains(name));
        (targets.is_empty() || targets.contains(&target)) && (variants.is_empty() || variants.contains(&variant))
    }
}

pub fn read(path: &Path, name: &str) -> Outcome<Vec<Case>> {
    let text = read_text(path)?;
    let lines =
        text.lines().filter_map(|line| line.trim_start().strip_prefix("//@").or(line.trim_start().strip_prefix("!@")));
    let settings = lines.map(|line| Note::parse(line, &KEYS)).collect::<Outcome<Vec<_>>>()?;
    let declared = settings.iter().filter(|note| note.key == "variant");
    let mut variants: Vec<_> = declared.map(|note| note.value.split_once(' ').unwrap_or((&note.value, ""))).collect();
    if variants.is_empty() {
        variants.push(("", ""));
    }
    let known: Vec<_> = variants.iter().map(|(name, _)| *name).collect();
    settings.iter().try_for_each(|note| check_names(note, &known))?;

    let case_of = |&(variant, flags): &(&str, &str)| {
        let mut settings = settings.clone();
        settings.push(Note { conditions: Vec::new(), key: "flags".to_owned(), value: flags.to_owned() });
        let name = if variant.is_empty() { name.to_owned() } else { format!("{name}:{variant}") };
        let mut case = Case { name, path: path.to_owned(), marks: Vec::new(), variant: variant.to_owned(), settings };
        for file in case.sources().iter().map(PathBuf::as_path).chain([path]) {
            case.marks.extend(read_marks(file, variant, &known)?);
        }
        Ok(case)
    };
    variants.iter().map(case_of).collect()
}

fn read_text(path: &Path) -> Outcome<String> {
    let bytes = fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn check_names(note: &Note, variants: &[&str]) -> Outcome {
    let is_about_build = matches!(&*note.key, "flags" | "sources" | "targets") || MARK_KINDS.contains(&&*note.key);
    let is_known =
        |name: &&String| variants.contains(&name.as_str()) || (TARGETS.contains(&name.as_str()) && !is_about_build);
    if let Some(name) = note.conditions.iter().find(|name| !is_known(name)) {
        return Err(format!("'{name}' is no variant, nor a target that '{}' can depend on", note.key));
    }
    match note.value.split_whitespace().find(|target| note.key == "targets" && !TARGETS.contains(target)) {
        Some(target) => Err(format!("'{target}' is no target")),
        None => Ok(()),
    }
}

fn read_marks(file: &Path, variant: &str, variants: &[&str]) -> Outcome<Vec<Mark>> {
    let mut marks = Vec::new();
    let mut line = 0;
    for (number, text) in (1usize..).zip(read_text(file)?.lines()) {
        let opener = if file.extension() == Some("c".as_ref()) { "//~" } else { "!~" };
        let Some((_, mark)) = text.split_once(opener) else { continue };
        let rest = mark.trim_start_matches(['^', '|']);
        if !mark.starts_with('|') {
            line = number.saturating_sub(mark.len() - rest.len());
        }
        let note = Note::parse(rest, &MARK_KINDS)?;
        check_names(&note, variants)?;
        if note.holds_for(variant, "") {
            marks.push(Mark { file: file.to_owned(), line, kind: note.key, pattern: note.value });
        }
    }
    Ok(marks)
}

impl Case {
    /// `target` is empty for what concerns the build.
    pub fn values<'a>(&'a self, key: &'a str, target: &'a str) -> impl Iterator<Item = &'a str> {
        let notes = self.settings.iter().filter(move |note| note.key == key && note.holds_for(&self.variant, target));
        notes.map(|note| note.value.as_str())
    }

    pub fn words<'a>(&'a self, key: &'a str, target: &'a str) -> impl Iterator<Item = &'a str> {
        self.values(key, target).flat_map(str::split_whitespace)
    }

    pub fn sources(&self) -> Vec<PathBuf> {
        self.words("sources", "").map(|source| self.path.with_file_name(source)).collect()
    }

    /// Those of the last `targets` setting that holds.
    pub fn targets(&self) -> Option<Vec<&str>> {
        Some(self.values("targets", "").last()?.split_whitespace().collect())
    }

    /// Holds what a command printed against the `stdout` and `stderr` settings.
    pub fn check_streams(&self, finished: &Finished, target: &str) -> Outcome {
        for (stream, forbidden, text) in
            [("stdout", "stdout-not", &finished.stdout), ("stderr", "stderr-not", &finished.stderr)]
        {
            if let Some(pattern) = pattern::first_missing(self.values(stream, target), text) {
                return Err(format!("{stream} lacks '{pattern}'\n{finished}"));
            }
            if let Some(pattern) =
                self.values(forbidden, target).find(|pattern| text.lines().any(|line| pattern::matches(pattern, line)))
            {
                return Err(format!("{stream} has '{pattern}'\n{finished}"));
            }
        }
        Ok(())
    }
}
