//! gfortran's library holds its output unit for the whole of a print statement. If a function in the statement's list
//! waits for an asynchronous region, printing that region's output at once would wait for the unit for ever.

use crate::process;
use std::ffi::c_void;
use std::sync::mpsc;
use std::time::Duration;

const OUTPUT_UNIT: i32 = 6;
const PATIENCE: Duration = Duration::from_millis(250);
const STACK_BYTES: usize = 256 << 10;

/// The library has no test for this, so a helper asks for the unit. If it is held, the helper ends once it is free.
pub fn is_unit_held() -> bool {
    // SAFETY: the name is a string, and the library's `flush` has this type.
    let flush = unsafe {
        let found = libc::dlsym(libc::RTLD_DEFAULT, c"_gfortran_flush_i4".as_ptr());
        std::mem::transmute::<*mut c_void, Option<extern "C" fn(&i32)>>(found)
    };
    let Some(flush) = flush else { return false };
    let (done, answer) = mpsc::channel();
    let helper = process::spawn("acc-output", STACK_BYTES, move || {
        flush(&OUTPUT_UNIT);
        _ = done.send(());
    });
    helper.is_some() && answer.recv_timeout(PATIENCE).is_err()
}
