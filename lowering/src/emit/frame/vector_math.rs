//! glibc's vector forms of the library functions, for loops on the host's cores. Their last bits may differ from those of
//! the scalar functions, so they serve only where gcc or gfortran would call them too.

use super::{Flavor, Frame};
use crate::emit::llvm::Value;
use acc_ir::{Float, Language};

/// Those that glibc has had since 2.22.
const FUNCTIONS: [&str; 5] = ["cos", "exp", "log", "pow", "sin"];
/// The letter of each instruction set in the names, the bytes of its vectors, and the feature that it needs.
const INSTRUCTION_SETS: [(char, u32, Option<&str>); 2] = [('b', 16, None), ('d', 32, Some("+avx2"))];

impl<'c> Frame<'_, 'c> {
    /// A call that the vectoriser may widen. `name` is that of C's function on `double`.
    pub(super) fn widenable_call(&self, name: &str, float: Float, arguments: &[Value<'c>]) -> Option<Value<'c>> {
        let (code, options) = (&self.code, self.options());
        let (bytes, suffix) = match float {
            Float::F32 => (4, "f"),
            Float::F64 => (8, ""),
            _ => return None,
        };
        let is_usual = self.function.language == Language::Fortran && options.optimization >= 3 && !options.no_fma;
        let is_exact =
            code.trapping || options.rounding_math || options.autocompare || !(is_usual || options.fast_math);
        if self.flavor != Flavor::Cores || is_exact || !FUNCTIONS.contains(&name) {
            return None;
        }
        let ty = arguments[0].get_type();
        let (call, parameters) = (code.intrinsic(name, &[ty], arguments), "v".repeat(arguments.len()));
        let has = |needed: &str| self.generator.processor.1.split(',').any(|feature| feature == needed);
        let variant = |(letter, width, _): (char, u32, _)| {
            let (lanes, bits) = (width / bytes, 8 * bytes);
            let symbol = format!("_ZGV{letter}N{lanes}{parameters}_{name}{suffix}");
            let vector = ty.into_float_type().vec_type(lanes).into();
            code.function(&symbol, code.function_type(Some(vector), &vec![vector; arguments.len()]));
            format!("_ZGV_LLVM_N{lanes}{parameters}_llvm.{name}.f{bits}({symbol})")
        };
        let variants: Vec<_> = INSTRUCTION_SETS.into_iter().filter(|set| set.2.is_none_or(has)).map(variant).collect();
        code.set_on_call(call, "vector-function-abi-variant", &variants.join(","));
        Some(call)
    }
}
