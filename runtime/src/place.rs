//! Lines of the user's program. Every registered unit stays loaded, so its sites and strings last for ever.

use acc_abi::{Site, Unit};
use std::borrow::Cow;
use std::ffi::{CStr, c_char};

/// A directive, a kernel or a memory access. A call of an API routine has the routine's name and no file.
#[derive(Clone, Copy)]
pub struct Place(pub &'static Site);

// SAFETY: a site and the strings that it points to are never written.
unsafe impl Send for Place {}
unsafe impl Sync for Place {}

/// A string that generated code owns. It is looked at only for reports.
#[derive(Clone, Copy)]
pub struct Name(pub *const c_char);

// SAFETY: as for `Place`.
unsafe impl Send for Name {}
unsafe impl Sync for Name {}

/// The `Place` of a call of the API routine whose name is this C string.
macro_rules! routine {
    ($name:expr) => {
        $crate::place::Place(
            const {
                &acc_abi::Site { unit: std::ptr::null(), file: std::ptr::null(), function: $name.as_ptr(), line: 0 }
            },
        )
    };
}
pub(crate) use routine;

impl Name {
    /// Whether it is of something that the compiler has made up.
    pub fn is_generated(self) -> bool {
        // SAFETY: a name is null or a constant C string.
        unsafe { self.0.as_ref() }.is_none_or(|&first| first == b'.' as c_char)
    }

    pub fn text(self) -> Cow<'static, str> {
        if self.0.is_null() {
            return Cow::Borrowed("");
        }
        // SAFETY: a name is null or a constant C string.
        unsafe { CStr::from_ptr(self.0) }.to_string_lossy()
    }
}

impl Place {
    pub fn file(self) -> Cow<'static, str> {
        Name(self.0.file).text()
    }

    pub fn function(self) -> Cow<'static, str> {
        Name(self.0.function).text()
    }

    pub fn line(self) -> u32 {
        self.0.line
    }

    pub fn is_routine(self) -> bool {
        self.0.file.is_null()
    }

    pub fn unit(self) -> Option<&'static Unit> {
        // SAFETY: a site's unit is null or static.
        unsafe { self.0.unit.as_ref() }
    }

    pub fn has_option(self, option: u32) -> bool {
        self.unit().is_some_and(|unit| unit.options & option != 0)
    }

    /// Tells one site from another.
    pub fn identity(self) -> usize {
        std::ptr::from_ref(self.0) as usize
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.is_routine() {
            write!(out, "a call of {}", self.function())
        } else {
            write!(out, "{}:{}", self.file(), self.line())
        }
    }
}
