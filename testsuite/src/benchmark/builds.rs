//! Times the compiler itself: on each benchmark beside gcc, and on generated files with more and more regions.

use super::table::markdown;
use super::{Plan, row_name};
use crate::{Machine, Outcome};
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

const TRIES: usize = 5;
const REGION_COUNTS: [usize; 3] = [10, 100, 1000];

struct Cost {
    seconds: f64,
    /// Of the largest process.
    megabytes: i64,
}

/// Two tables. GCC's offload build is left out where gcc has no such back end.
pub fn build_times(plan: &Plan, machine: &Machine) -> Outcome<String> {
    let heading = ["Program", "gcc (s)", "gcc, offloading (s)", "Ours (s)", "/ offloading", "Ours (MB)"];
    let mut programs = vec![heading.map(String::from).to_vec()];
    for case in plan.cases()? {
        let flags: Vec<_> = case.words("flags", "").collect();
        let measure = |mut command: Command, more: &[&str]| {
            least(command.arg("-O3").args(more).args(&flags).arg(&case.path).args(["-o", "program", "-lm"]), TRIES)
        };
        let gcc = || machine.command(if is_c(&case.path) { "gcc" } else { "gfortran" }, &plan.folder);
        let plain = measure(gcc(), &[]).ok();
        let offloading = measure(gcc(), &["-fopenacc", "-foffload=nvptx-none", "-foffload-options=-lm"]).ok();
        let ours = measure(machine.compiler_for(&case.path, &plan.folder), &["-acc"])?;
        let seconds = |cost: Option<&Cost>| cost.map(|cost| format!("{:.3}", cost.seconds)).unwrap_or_default();
        let ratio = offloading.as_ref().map(|peer| format!("{:.2}", ours.seconds / peer.seconds)).unwrap_or_default();
        let times = [plain.as_ref(), offloading.as_ref(), Some(&ours)].map(seconds);
        programs.push([row_name(&case)].into_iter().chain(times).chain([ratio, ours.megabytes.to_string()]).collect());
    }
    Ok(markdown(&programs) + "\n" + &growth(plan, machine)?)
}

fn is_c(source: &Path) -> bool {
    source.extension() == Some("c".as_ref())
}

fn growth(plan: &Plan, machine: &Machine) -> Outcome<String> {
    let mut lines = vec![["Regions", "Seconds", "ms a region", "MB"].map(String::from).to_vec()];
    for count in REGION_COUNTS {
        let source = plan.folder.join("regions.c");
        fs::write(&source, (0..count).map(region).collect::<String>()).map_err(|error| error.to_string())?;
        let mut command = machine.compiler_for(&source, &plan.folder);
        let Cost { seconds, megabytes } = least(command.args(["-acc", "-O3", "-c"]).arg(&source), 1)?;
        let each = format!("{:.1}", 1e3 * seconds / count as f64);
        lines.push(vec![count.to_string(), format!("{seconds:.2}"), each, megabytes.to_string()]);
    }
    Ok(markdown(&lines))
}

/// A sweep, a stencil or a sum.
fn region(number: usize) -> String {
    let loops = match number % 3 {
        0 => format!("for (int i = 0; i < n; i++) a[i] += {number} * b[i];"),
        1 => "for (int i = 1; i < n; i++) for (int j = 1; j < n; j++) a[i * n + j] = b[i * n + j - 1] + b[(i - 1) * n + j];".into(),
        _ => format!("for (int i = 0; i < n; i++) sum += a[i] * b[i] + {number};"),
    };
    format!(
        "double region_{number}(int n, double *restrict a, double *restrict b) {{\n  double sum = 0;\n\
         #pragma acc kernels present(a, b)\n  {loops}\n  return sum;\n}}\n"
    )
}

fn least(command: &mut Command, tries: usize) -> Outcome<Cost> {
    let costs = (0..tries).map(|_| cost_of(command)).collect::<Outcome<Vec<_>>>()?;
    costs.into_iter().min_by(|one, other| one.seconds.total_cmp(&other.seconds)).ok_or("no tries".into())
}

fn cost_of(command: &mut Command) -> Outcome<Cost> {
    let start = Instant::now();
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(|child| child.id());
    let child = child.map_err(|error| format!("cannot run {command:?}: {error}"))?;
    let mut status = 1;
    // SAFETY: `rusage` is plain numbers, and the child is ours. Rust's own wait does not give its memory.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(child as libc::pid_t, &mut status, 0, &mut usage);
        usage
    };
    let cost = Cost { seconds: start.elapsed().as_secs_f64(), megabytes: usage.ru_maxrss >> 10 };
    if status == 0 { Ok(cost) } else { Err(format!("{command:?} failed")) }
}
