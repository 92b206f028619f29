//! The benchmark command. It fails if a program does, or if a checksum differs from its peer's.

use acc_testsuite::benchmark::{self, Plan, Row, SPELLINGS};
use acc_testsuite::{Machine, TARGETS};
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use std::error::Error;
use std::fs;
use std::path::{self, PathBuf};
use std::process::ExitCode;

fn command_line() -> Command {
    let option = |name, value, help| Arg::new(name).long(name).value_name(value).help(help);
    let path = |name, value, help| option(name, value, help).value_parser(value_parser!(PathBuf));
    let spellings = SPELLINGS.map(|(name, _)| name);
    Command::new("acc-bench").about("Times the benchmarks beside hand-written CUDA, or beside gcc with OpenMP").args([
        Arg::new("rows").action(ArgAction::Append).help("The benchmarks to run; by default all"),
        path("sources", "FOLDER", "Where the benchmarks are; may be repeated")
            .action(ArgAction::Append)
            .default_value("testsuite/benchmarks/yardstick"),
        path("commands", "FOLDER", "Where accc and accf90 are"),
        option("target", "TARGET", "By default nvidia if there is a GPU, and else multicore").value_parser(TARGETS),
        option("peer", "TARGET", "Compare with our own build for this target").value_parser(TARGETS),
        option("spellings", "LIST", "Which spellings to time")
            .value_delimiter(',')
            .value_parser(spellings)
            .default_values(spellings),
        option("shrink", "N", "Divide each problem's edge by N, unless the peer is CUDA; by default 8 off the GPU")
            .value_parser(value_parser!(u32).range(1..)),
        option("flags", "FLAGS", "Add these flags to our builds").allow_hyphen_values(true),
        path("chart", "FILE", "Also draw the results as SVG"),
        path("keep", "FOLDER", "Build in this folder, and keep the executables"),
        Arg::new("builds").long("builds").action(ArgAction::SetTrue).help("Time the builds instead, beside gcc's"),
        Arg::new("reports").long("reports").action(ArgAction::SetTrue).help("Show what -Minfo says of each program"),
    ])
}

fn main() -> ExitCode {
    match run(&command_line().get_matches()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("acc-bench: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(matches: &ArgMatches) -> Result<(), Box<dyn Error>> {
    let list = |name| matches.get_many::<String>(name).into_iter().flatten().cloned().collect::<Vec<_>>();
    let path = |name| matches.get_one::<PathBuf>(name).cloned();
    let mut machine = Machine::new(path("commands"));
    machine.flags = list("flags").iter().flat_map(|flags| flags.split_whitespace()).map(str::to_owned).collect();

    let temporary = tempfile::tempdir()?;
    let target =
        list("target").pop().unwrap_or_else(|| if machine.has_gpu { "nvidia" } else { "multicore" }.to_owned());
    let peer_target = list("peer").pop();
    let is_on_gpu = peer_target.iter().chain([&target]).any(|target| target == "nvidia");
    let has_twins = is_on_gpu && peer_target.is_none();
    let shrink = matches.get_one("shrink").copied().filter(|_| !has_twins).unwrap_or(if is_on_gpu { 1 } else { 8 });
    let mut sets = Vec::new();
    for sources in matches.get_many::<PathBuf>("sources").into_iter().flatten() {
        let mut plan = Plan {
            sources: sources.canonicalize().map_err(|_| "no benchmarks here: give --sources")?,
            folder: path::absolute(path("keep").unwrap_or_else(|| temporary.path().to_owned()))?,
            rows: list("rows"),
            spellings: list("spellings"),
            shrink,
            target: target.clone(),
            peer_target: peer_target.clone(),
            shows_reports: matches.get_flag("reports"),
        };
        plan.keep_written_spellings();
        fs::create_dir_all(&plan.folder)?;
        if matches.get_flag("builds") {
            print!("{}", benchmark::build_times(&plan, &machine)?);
        } else if plan.is_respelled() {
            print!("{}", benchmark::respelling_times(&plan, &machine)?);
        } else {
            let rows = plan.measure(&machine)?;
            println!("{}", benchmark::table(&plan, &rows));
            sets.push((plan, rows));
        }
    }
    if let Some(file) = path("chart") {
        fs::write(file, benchmark::chart(&sets))?;
    }
    let is_right = |row: &Row| (0..row.ours.len()).all(|spelling| row.ratio(spelling).is_ok());
    if sets.iter().flat_map(|(_, rows)| rows).all(is_right) { Ok(()) } else { Err("some rows have no result".into()) }
}
