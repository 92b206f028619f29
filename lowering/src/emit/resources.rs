//! Asks NVIDIA's assembler what each kernel takes of a multiprocessor.

use crate::resources::Resources;
use acc_abi::gpu::MULTIPROCESSOR;
use std::collections::HashMap;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

/// The assembler takes some ten seconds for this much, which is too long to wait for a remark.
const MOST_PTX_BYTES: usize = 1 << 20;

/// Each kernel's resources, by its function's symbol. Empty if `ptxas` cannot be run, or would take too long.
pub fn resources(ptx: &str, ptxas: &Path) -> HashMap<String, Resources> {
    let report = if ptx.len() <= MOST_PTX_BYTES { assemble(ptx, ptxas) } else { None };
    report.map(|report| parse(&report)).unwrap_or_default()
}

fn assemble(ptx: &str, ptxas: &Path) -> Option<String> {
    let architecture = format!("--gpu-name=sm_{}0", MULTIPROCESSOR.generation);
    let arguments = ["--verbose", &architecture, "--output-file=/dev/null", "-"];
    let mut command = Command::new(ptxas);
    let mut child =
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().ok()?;
    let mut input = child.stdin.take()?;
    let output = std::thread::scope(|scope| {
        scope.spawn(move || input.write_all(ptx.as_bytes()));
        child.wait_with_output().ok()
    })?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

fn parse(report: &str) -> HashMap<String, Resources> {
    let kernels = report.split("Compiling entry function '").skip(1).filter_map(|text| {
        let (name, text) = text.split_once('\'')?;
        let number_before = |words: &str| text.split_once(words)?.0.split_whitespace().next_back()?.parse().ok();
        let resources = Resources {
            registers: number_before(" registers")?,
            shared_bytes: number_before(" bytes smem").unwrap_or(0),
            local_bytes: number_before(" bytes stack frame").unwrap_or(0),
            constant_bytes: number_before(" bytes cmem[0]").unwrap_or(0),
        };
        Some((name.to_owned(), resources))
    });
    kernels.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn occupancy_is_limited_by_registers_shared_memory_and_blocks() {
        let line = |registers, shared_bytes, threads| {
            Resources { registers, shared_bytes, ..Resources::default() }.describe(threads)
        };
        assert!(line(32, 0, 128).ends_with(" 100% occupancy"));
        assert!(line(40, 0, 256).ends_with(" 75% occupancy"));
        assert!(line(32, 40 << 10, 128).ends_with(" 25% occupancy"));
        assert!(line(32, 0, 32).ends_with(" 50% occupancy"));
    }

    #[test]
    fn each_kernel_gets_its_own_figures() {
        let report = "ptxas info    : 0 bytes gmem
ptxas info    : Compiling entry function 'first' for 'sm_80'
ptxas info    : Function properties for first
    40 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 18 registers, used 0 barriers, 372 bytes cmem[0]
ptxas info    : Compiling entry function 'second' for 'sm_80'
    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 32 registers, used 1 barriers, 256 bytes smem, 360 bytes cmem[0]";
        let kernels = parse(report);
        assert_eq!(
            kernels["first"],
            Resources { registers: 18, shared_bytes: 0, local_bytes: 40, constant_bytes: 372 }
        );
        assert_eq!(
            kernels["second"],
            Resources { registers: 32, shared_bytes: 256, local_bytes: 0, constant_bytes: 360 }
        );
    }
}
