//! Respells the PTX instructions that NVIDIA's assembler 13.0, which is that of driver 580, translates wrongly.

use std::collections::HashMap;

pub fn avoid_faults(ptx: &str) -> String {
    let mut respelled = String::with_capacity(ptx.len());
    // Each function numbers its registers anew.
    for function in ptx.split_inclusive("\n}\n") {
        let quotients = quotients_in(function);
        for line in function.lines() {
            let other =
                narrowed_store(line).or_else(|| hidden_negation(line)).or_else(|| widened_quotient(line, &quotients));
            respelled.extend([other.as_deref().unwrap_or(line), "\n"]);
        }
    }
    respelled
}

/// Cuts the register of a store that takes only its low bits in an instruction of its own. LLVM's registers have no
/// types, and if this one holds a floating-point result, the assembler converts its value instead.
fn narrowed_store(line: &str) -> Option<String> {
    let (store, register) = line.strip_suffix(';').filter(|_| line.starts_with("\tst."))?.rsplit_once(", ")?;
    let width = store.split_whitespace().next()?.rsplit('.').next()?.get(1..)?.parse::<u32>().ok()?.max(16);
    let register_width = match register.trim_end_matches(|digit: char| digit.is_ascii_digit()) {
        "%r" => 32,
        "%rd" => 64,
        _ => return None,
    };
    (width < register_width)
        .then(|| format!("\t{{ .reg .b{width} low; cvt.u{width}.u{register_width} low, {register};{store}, low; }}"))
}

/// Spells a negation as two instructions. The assembler may compute `x + (-y >> 1)` as `x - (y >> 1)`.
fn hidden_negation(line: &str) -> Option<String> {
    let (result, operand) = line.strip_prefix("\tneg.s32")?.trim().strip_suffix(';')?.split_once(", ")?;
    Some(format!("\tnot.b32 {result}, {operand}; add.s32 {result}, {result}, 1;"))
}

/// Widens a quotient by its sign, which is zero. The assembler would merge its multiplication with a 64-bit subtraction
/// that follows, and lose the borrow if the low half of what is subtracted is zero.
fn widened_quotient(line: &str, quotients: &[&str]) -> Option<String> {
    let operands = line.strip_prefix("\tcvt.u64.u32")?;
    let (_, source) = operands.strip_suffix(';')?.split_once(", ")?;
    quotients.contains(&source).then(|| format!("\tcvt.s64.s32{operands}"))
}

/// The registers that only ever hold the high half of a product with a constant below 2^31, as `i / 3` is.
fn quotients_in(function: &str) -> Vec<&str> {
    let mut registers = HashMap::new();
    if function.contains("mul.hi.u32") {
        for (operation, operands) in function.lines().filter_map(|line| line.strip_suffix(';')?.split_once(" \t")) {
            let factor = operands.rsplit(", ").next().and_then(|last| last.parse::<i32>().ok());
            let is_quotient = operation == "\tmul.hi.u32" && factor.is_some_and(i32::is_positive);
            let results = operands.split_inclusive(if operands.starts_with('{') { '}' } else { ',' }).take(1);
            for result in results.flat_map(|results| results.split(['{', '}', ',', ' ', '|'])) {
                *registers.entry(result).or_insert(true) &= is_quotient;
            }
        }
    }
    registers.into_iter().filter_map(|(register, is_quotient)| is_quotient.then_some(register)).collect()
}

#[cfg(test)]
mod tests {
    use super::avoid_faults;

    #[test]
    fn only_a_register_that_always_holds_a_quotient_is_widened_by_its_sign() {
        let ptx = "\tmul.hi.u32 \t%r1, %r9, 1431655766;\n\tcvt.u64.u32 \t%rd1, %r1;\n}\n";
        assert_eq!(avoid_faults(ptx), ptx.replace("cvt.u64.u32", "cvt.s64.s32"));
        for other in [
            ptx.replace("1431655766", "-1431655765"),
            ptx.replace("\tcvt", "\tmov.b32 \t%r1, -1;\n\tcvt"),
            ptx.replace("\tcvt", "\tld.v2.b32 \t{%r0, %r1}, [%rd0];\n\tcvt"),
            ptx.replace("\tcvt", "}\n\tcvt"),
        ] {
            assert_eq!(avoid_faults(&other), other);
        }
    }
}
