//! The tuning file: a heading with its version, then a line of tab-separated fields for each block that was tried.
//! Several processes may share one, so each change is made under a lock, to what the file then holds.

use super::{Key, Timing, Timings};
use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::Path;

const HEADING: &str = "# accc tuning, version 1: kernel, iterations, block, launches, ns an iteration, device, file";

pub fn read(path: &Path) -> Result<BTreeMap<Key, Timings>, String> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(BTreeMap::new()),
        bytes => parse(&String::from_utf8_lossy(&bytes.map_err(|error| error.to_string())?)),
    }
}

pub fn update(path: &Path, key: &Key, timings: &Timings) -> Result<(), String> {
    // The file itself is replaced, so the lock is on its folder. Not every file system has locks.
    let folder = File::open(path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new(".")));
    let _locked = folder.inspect(|folder| _ = folder.lock());
    let mut known = read(path)?;
    known.insert(key.clone(), timings.clone());
    let fresh = path.with_added_extension(std::process::id().to_string());
    let written = fs::write(&fresh, print(&known)).and_then(|()| fs::rename(&fresh, path));
    written.inspect_err(|_| _ = fs::remove_file(&fresh)).map_err(|error| error.to_string())
}

fn print(known: &BTreeMap<Key, Timings>) -> String {
    let mut text = format!("{HEADING}\n");
    for (Key { kernel, size, device, source }, timings) in known {
        let source = source.replace('\n', "\0");
        for ([x, y], Timing { tries, nanoseconds }) in timings {
            _ = writeln!(text, "{kernel}\t{size}\t{x}x{y}\t{tries}\t{nanoseconds:.4e}\t{device}\t{source}");
        }
    }
    text
}

fn parse(text: &str) -> Result<BTreeMap<Key, Timings>, String> {
    let mut lines = text.lines().enumerate();
    if lines.next().is_some_and(|(_, heading)| heading != HEADING) {
        return Err("the file is not a tuning file of this version".to_owned());
    }
    let mut known = BTreeMap::<Key, Timings>::new();
    for (index, line) in lines.filter(|(_, line)| !line.is_empty()) {
        let (key, block, timing) = parse_line(line).ok_or_else(|| format!("line {} is damaged", index + 1))?;
        known.entry(key).or_default().insert(block, timing);
    }
    Ok(known)
}

fn parse_line(line: &str) -> Option<(Key, [u32; 2], Timing)> {
    let [kernel, size, block, tries, time, device, source] =
        line.splitn(7, '\t').collect::<Vec<_>>().try_into().ok()?;
    let (x, y) = block.split_once('x')?;
    let key = Key {
        kernel: kernel.into(),
        size: size.parse().ok()?,
        device: device.into(),
        source: source.replace('\0', "\n"),
    };
    Some((
        key,
        [x.parse().ok()?, y.parse().ok()?],
        Timing { tries: tries.parse().ok()?, nanoseconds: time.parse().ok()? },
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_printed_is_read_back_and_other_text_is_refused() {
        let key = Key { kernel: "main_3_gpu".into(), size: 4096, device: "A card".into(), source: "a\tb\n.c".into() };
        let timing = |nanoseconds| Timing { tries: 2, nanoseconds };
        let known = BTreeMap::from([(key, Timings::from([([0, 0], timing(0.25)), ([4, 64], timing(f64::INFINITY))]))]);
        assert_eq!(parse(&print(&known)), Ok(known));
        assert_eq!(parse(""), Ok(BTreeMap::new()));
        assert!(parse("int main() {}\n").is_err());
        assert_eq!(parse(&format!("{HEADING}\nmain\t1\n")), Err("line 2 is damaged".to_owned()));
    }
}
