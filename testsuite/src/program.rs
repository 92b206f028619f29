//! Execution tests. A program is built once, by whichever of its runs starts first.

use crate::case::Case;
use crate::process::{self, Finished};
use crate::{Machine, Outcome, TARGETS, build, messages};
use libtest_mimic::Trial;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use tempfile::TempDir;

struct Program {
    case: Case,
    machine: Arc<Machine>,
    targets: Vec<String>,
    /// The folder that holds the executable.
    built: OnceLock<Outcome<TempDir>>,
}

pub fn trials(case: Case, machine: &Arc<Machine>) -> Vec<Trial> {
    let wanted = case.targets().unwrap_or_else(|| TARGETS.to_vec());
    let targets = machine.targets.iter().filter(|target| wanted.contains(&target.as_str())).cloned().collect();
    let program = Arc::new(Program { case, machine: machine.clone(), targets, built: OnceLock::new() });
    let trial = |target: &String| {
        let (program, target) = (program.clone(), target.clone());
        let is_ignored = !machine.can_run(&target);
        let name = format!("{} [{target}]", program.case.name);
        Trial::test(name, move || Ok(program.run(&target)?)).with_ignored_flag(is_ignored)
    };
    let mut trials: Vec<_> = program.targets.iter().map(trial).collect();
    if machine.checks && program.can_be_checked() {
        trials.push(Trial::test(format!("{} [check]", program.case.name), move || Ok(program.check()?)));
    }
    trials
}

impl Program {
    fn build(&self) -> Outcome<TempDir> {
        let folder = process::temporary_folder()?;
        let targets = format!("-ta={}", self.targets.join(","));
        let mut flags = vec!["-O2", &targets];
        flags.extend(self.case.marks.iter().any(|mark| mark.kind.ends_with("info")).then_some("-Minfo=accel"));
        let finished =
            build::build(&self.case, &self.machine, folder.path(), &flags, &["-o", "program"])?.require_success()?;
        messages::check_marks(&self.case, &finished).map(|()| folder)
    }

    fn run(&self, target: &str) -> Outcome {
        let mut is_builder = false;
        let built = self.built.get_or_init(|| {
            is_builder = true;
            self.build()
        });
        let built = built
            .as_ref()
            .map_err(|problem| if is_builder { problem } else { "it does not build: see its other targets" })?;
        let finished = self.execute(&built.path().join("program"), target)?;
        self.case.check_streams(&finished, target)
    }

    fn can_be_checked(&self) -> bool {
        self.targets.iter().any(|target| target == "emulate")
            && self.case.values("exit", "emulate").all(|status| status == "0")
            && self.case.values("unchecked", "emulate").next().is_none()
    }

    /// A program in which `check` finds a mistake exits with a failure.
    fn check(&self) -> Outcome {
        let folder = process::temporary_folder()?;
        build::build(&self.case, &self.machine, folder.path(), &["-O2", "-ta=check"], &["-o", "program"])?
            .require_success()?;
        self.execute(&folder.path().join("program"), "emulate").map(drop)
    }

    fn execute(&self, executable: &Path, target: &str) -> Outcome<Finished> {
        let expected = self.case.values("exit", target).last().unwrap_or("0");
        let folder = process::temporary_folder()?;
        let mut command = match &self.machine.gpu_wrapper[..] {
            [wrapper, arguments @ ..] if target == "nvidia" && expected == "0" => {
                let mut command = self.machine.command(wrapper, folder.path());
                command.args(arguments).arg(executable);
                command
            }
            _ => self.machine.command(executable, folder.path()),
        };
        command.env("ACC_DEVICE_TYPE", target).args(self.case.words("args", target));
        command.envs(self.case.words("env", target).map(|pair| pair.split_once('=').unwrap_or((pair, ""))));
        let finished = process::run(&mut command, self.machine.timeout)?;
        check_exit(expected, &finished).map(|()| finished)
    }
}

fn check_exit(expected: &str, finished: &Finished) -> Outcome {
    let is_right = match expected {
        "failure" => !finished.status.success(),
        _ => finished.status.code().is_some_and(|code| code.to_string() == expected),
    };
    if is_right { Ok(()) } else { Err(format!("expected exit: {expected}\n{finished}")) }
}
