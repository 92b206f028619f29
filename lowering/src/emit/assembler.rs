//! Respells the PTX instructions that NVIDIA's assembler 13.0, which is that of driver 580, translates wrongly.

use std::collections::HashSet;

pub fn avoid_faults(ptx: &str) -> String {
    let (mut respelled, mut high_halves) = (String::with_capacity(ptx.len()), HashSet::new());
    for line in ptx.lines() {
        let other = narrowed_store(line).or_else(|| hidden_negation(line));
        let other = other.or_else(|| hidden_subtraction(line, &mut high_halves));
        respelled.extend([other.as_deref().unwrap_or(line), "\n"]);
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

/// Spells a subtraction from the high half of a product, such as `i / 3`, with additions. The assembler would merge it
/// with the multiplication, and lose the borrow where the low half of what is subtracted is zero.
fn hidden_subtraction<'p>(line: &'p str, high_halves: &mut HashSet<&'p str>) -> Option<String> {
    let (operation, operands) = line.strip_suffix(';')?.split_once(" \t")?;
    let mut operands = operands.split(", ");
    let (result, first) = (operands.next()?, operands.next()?);
    match operation {
        "\tmul.hi.u32" => _ = high_halves.insert(result),
        "\tcvt.u64.u32" if high_halves.contains(first) => _ = high_halves.insert(result),
        "\tsub.s64" if high_halves.contains(first) => {
            let sum =
                format!("not.b64 sum, {}; add.s64 sum, sum, {first}; add.s64 {result}, sum, 1;", operands.next()?);
            return Some(format!("\t{{ .reg .b64 sum; {sum} }}"));
        }
        // Each function numbers its registers anew.
        "\t.reg .b32" => high_halves.clear(),
        _ => {}
    }
    None
}

#[cfg(test)]
mod tests {
    use super::avoid_faults;

    #[test]
    fn only_a_subtraction_from_the_high_half_of_a_product_is_respelled() {
        let ptx = "\tmul.hi.u32 \t%r1, %r8, %r9;\n\tcvt.u64.u32 \t%rd1, %r1;\n\tsub.s64 \t%rd3, %rd1, %rd2;\n";
        assert!(avoid_faults(ptx).contains("not.b64 sum, %rd2; add.s64 sum, sum, %rd1; add.s64 %rd3, sum, 1;"));
        let other = ptx.replace("mul.hi", "mul.lo");
        assert_eq!(avoid_faults(&other), other);
    }
}
