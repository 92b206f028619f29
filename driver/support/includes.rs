//! Generates the Fortran that the runtime's headers include and would otherwise repeat.

use std::fs;
use std::path::{Path, PathBuf};

/// In the order in which they are replaced.
const SHORT_NAMES: [(&str, &str); 7] = [
    ("data_dev_", ""),
    ("data_host_", ""),
    ("data_arg_", ""),
    ("dev_num_dest", "to"),
    ("dev_num_src", "from"),
    ("dev_num", "num"),
    ("async_arg_src", "async_arg"),
];

pub fn generate(headers: &Path, out: &Path) -> Vec<PathBuf> {
    let long = fs::read_to_string(headers.join("openacc_long.h")).expect("the runtime has headers");
    let write = |(name, text): (&str, String)| {
        fs::write(out.join(name), text).expect("OUT_DIR can be written");
        out.join(name)
    };
    [("openacc_short.h", for_both_forms(&long)), ("acc_curand_init.h", curand_overloads())].map(write).into()
}

/// No continuation suits both source forms at every line length, so each statement has to fit in columns 7 to 72.
fn for_both_forms(text: &str) -> String {
    let shorten = |line: &str| {
        let line =
            SHORT_NAMES.iter().fold(line.trim().replace(", ", ","), |line, (long, short)| line.replace(long, short));
        assert!(line.len() <= 66, "'{line}' is too long for fixed form");
        format!("      {line}\n")
    };
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('!')).map(shorten).collect()
}

/// `curand_init` for each mixture of integer kinds but the widest.
fn curand_overloads() -> String {
    let overload = |mixture: u8| {
        let [seed, sequence, offset] = [4, 2, 1].map(|bit| if mixture & bit == 0 { 4 } else { 8 });
        format!(
            "subroutine init{seed}{sequence}{offset}(seed, sequence, offset, state)
               !$acc routine seq
               integer({seed}), value :: seed
               integer({sequence}), value :: sequence
               integer({offset}), value :: offset
               type(curandState) :: state
               call init888(int(seed, 8), int(sequence, 8), int(offset, 8), state)
             end subroutine\n"
        )
    };
    (0..7).map(overload).collect()
}
