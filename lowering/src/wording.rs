//! Puts verdicts into words: PGI's line first, then the reason and the cure.

use acc_ir::verdict::{Cause, Conflict, Mention, Obstacle, Reason, Verdict};
use acc_ir::{Language, Observer, ReductionOp, StretchPoint};
use acc_source::{Diagnostic, RemarkKind, Span};

/// The lines that `-Minfo` prints.
pub fn remarks(verdict: &Verdict, language: Language) -> Vec<(RemarkKind, String)> {
    let text = match verdict {
        Verdict::Blocked(obstacle) => {
            let explanation = reason(obstacle, false).into_iter().chain(cure(obstacle, language));
            let explanation = explanation.map(|line| (RemarkKind::Explanation, line));
            return [(RemarkKind::Obstacle, headline(obstacle))].into_iter().chain(explanation).collect();
        }
        Verdict::Parallel => "Loop is parallelizable".to_owned(),
        Verdict::Tested(hazard) => format!("Run-time test generated: the loop runs in order if {hazard}"),
        Verdict::Private(name) => format!("Generating implicit private({name})"),
        Verdict::Reduction { operator: ReductionOp::Follow, name, .. } => {
            format!("'{name}' takes its value from the iteration that has the extreme")
        }
        Verdict::Scan { operator, name } => {
            format!("Generating implicit scan({}:{name})", spell_operator(language, *operator))
        }
        Verdict::Wavefront => "Loop carried dependences are kept by a wavefront".to_owned(),
        Verdict::Counter(name) => format!("Atomic captures of '{name}' are made once for each gang"),
        Verdict::FixedPoint(name) => format!("Elements of '{name}' are summed in fixed point if there are many"),
        Verdict::Reduction { operator, name, is_implicit } => {
            let implicit = if *is_implicit { "implicit " } else { "" };
            format!("Generating {implicit}reduction({}:{name})", spell_operator(language, *operator))
        }
        Verdict::InOrder(reason) => format!("Loop runs in order: {}", why_in_order(*reason)),
        Verdict::OnHost => "Loop runs on the host: it has few iterations, and the loops in it many".to_owned(),
        Verdict::Fused { line } => format!("Loop fused with the parallelizable loop at line {line}"),
        Verdict::Interchanged { line } => format!("Loop interchanged with the loop at line {line}"),
        Verdict::Distributed { loops } => format!("Loop distributed into {loops} loops"),
    };
    vec![(RemarkKind::Note, text)]
}

/// For a loop that the user declared parallel, in which the obstacle is certain.
pub fn warning(obstacle: &Obstacle, span: &Span) -> Option<Diagnostic> {
    let (message, help) = match obstacle {
        Obstacle::Exit => (
            "this loop is declared parallel but a jump leaves it, so it runs in order".to_owned(),
            "set a flag instead of leaving the loop, or mark it 'seq'",
        ),
        Obstacle::Conflict(Conflict { array, cause: Cause::WorkArray, .. }) => (
            format!(
                "this loop is declared parallel, but all its iterations write '{array}' and then read it, so it runs in order"
            ),
            "if each iteration reads only what it has written, add the array to a 'private' clause",
        ),
        _ => (
            format!("this loop is declared parallel, but {}", reason(obstacle, true)?),
            "mark it 'seq' or 'auto', or protect the data with 'private', 'reduction' or 'atomic'",
        ),
    };
    Some(Diagnostic::warning(span, message).with_help(help))
}

fn why_in_order(reason: Reason) -> &'static str {
    match reason {
        Reason::MarkedSeq => "it is marked 'seq'",
        Reason::MarkedHost => "it is marked 'host'",
        Reason::SerialRegion => "the region is 'serial'",
        Reason::NoDirective => "it has no directive",
        Reason::ReducesInRegisters => "each thread keeps the elements that it reduces",
    }
}

fn headline(obstacle: &Obstacle) -> String {
    match obstacle {
        Obstacle::Exit => "Loop not parallelized: it has more than one exit".to_owned(),
        Obstacle::Call => "Loop not parallelized: contains call".to_owned(),
        Obstacle::Print => "Loop not parallelized: contains output".to_owned(),
        Obstacle::Recurrence(Mention { text, line }) | Obstacle::Unordered(Mention { text, line }) => {
            format!("Loop carried scalar dependence for '{text}' at line {line}")
        }
        Obstacle::LastValue(Mention { text, line }) => {
            format!("Scalar last value needed after loop for '{text}' at line {line}")
        }
        Obstacle::Conflict(Conflict { array, cause, .. }) => match cause {
            Cause::Carried => format!("Loop carried dependence of '{array}' prevents parallelization"),
            Cause::WorkArray => format!("Parallelization would require privatization of array '{array}'"),
            _ => format!("Complex loop carried dependence of '{array}' prevents parallelization"),
        },
    }
}

fn reason(obstacle: &Obstacle, is_certain: bool) -> Option<String> {
    Some(match obstacle {
        Obstacle::Exit | Obstacle::Call | Obstacle::Print => return None,
        Obstacle::Recurrence(Mention { text, .. }) => {
            format!("each iteration may read the '{text}' that an earlier one set")
        }
        Obstacle::Unordered(Mention { text, .. }) => {
            format!("after a NaN '{text}' starts afresh, and the loop overwrites what it is computed from")
        }
        Obstacle::LastValue(Mention { text, .. }) => {
            format!("only some iterations set '{text}', and it may be read after the loop")
        }
        Obstacle::Conflict(conflict) => accesses(conflict, is_certain && conflict.cause != Cause::Pointers),
    })
}

fn accesses(Conflict { write, other, both_write, .. }: &Conflict, is_certain: bool) -> String {
    let at = |access: &Mention| format!("{} at line {}", access.text, access.line);
    let verb = match (both_write, is_certain) {
        (true, true) => "writes",
        (true, false) => "may write",
        (false, true) => "reads",
        (false, false) => "may read",
    };
    match other {
        None => format!("two iterations {verb} the same element as {}", at(write)),
        Some(other) => format!("one iteration writes {}, and another {verb} that element as {}", at(write), at(other)),
    }
}

/// The change that would help, if one would.
fn cure(obstacle: &Obstacle, language: Language) -> Option<String> {
    let independent = |condition: &str| format!("If {condition}, add 'independent' to the loop");
    Some(match obstacle {
        Obstacle::Exit | Obstacle::Recurrence(_) => return None,
        Obstacle::Call => independent("the calls do not affect each other"),
        Obstacle::Print => independent("the order of the output does not matter"),
        Obstacle::Unordered(Mention { text, .. }) => {
            format!("If there are no NaNs, add '{text}' to a 'reduction' clause on the loop")
        }
        Obstacle::LastValue(Mention { text, .. }) => {
            format!("If that value is not needed, add 'private({text})' to the loop")
        }
        Obstacle::Conflict(Conflict { array, cause, .. }) => match cause {
            Cause::Carried => return None,
            Cause::Unknown => independent("no two iterations touch the same element"),
            Cause::WorkArray => {
                format!("If its last contents are not needed, add '{array}' to a 'private' clause on the loop")
            }
            Cause::Pointers if language == Language::C => {
                "If they never overlap, declare the pointers 'restrict' or add 'independent' to the loop".to_owned()
            }
            Cause::Pointers => independent("they never overlap"),
        },
    })
}

fn spell_operator(language: Language, operator: ReductionOp) -> &'static str {
    let (c, fortran) = match operator {
        ReductionOp::Add => ("+", "+"),
        ReductionOp::Multiply | ReductionOp::FloatMultiply => ("*", "*"),
        ReductionOp::Compare(_) | ReductionOp::Locate(_) => return spell_operator(language, operator.plain()),
        ReductionOp::Follow => unreachable!("a payload has words of its own"),
        ReductionOp::Min | ReductionOp::FloatMin => ("min", "min"),
        ReductionOp::Max | ReductionOp::FloatMax => ("max", "max"),
        ReductionOp::BitAnd => ("&", "iand"),
        ReductionOp::BitOr => ("|", "ior"),
        ReductionOp::BitXor => ("^", "ieor"),
        ReductionOp::And => ("&&", ".and."),
        ReductionOp::Or => ("||", ".or."),
        ReductionOp::Equivalent => ("==", ".eqv."),
        ReductionOp::NotEquivalent => ("!=", ".neqv."),
    };
    if language == Language::C { c } else { fortran }
}

pub fn stretch_point(point: &StretchPoint, span: &Span) -> Option<String> {
    let reason = match point {
        StretchPoint::Begin { last_line } if *last_line == span.line => {
            return Some("Regions joined: their arrays stay on the device".to_owned());
        }
        StretchPoint::Begin { last_line } => {
            return Some(format!("Regions joined up to line {last_line}: their arrays stay on the device"));
        }
        StretchPoint::Resume | StretchPoint::End | StretchPoint::Pause(Observer::Jump) => return None,
        StretchPoint::Pause(Observer::Access(name)) => format!("the host uses '{name}'"),
        StretchPoint::Pause(Observer::Call(name)) => format!("the call of '{name}' may use them"),
        StretchPoint::Pause(Observer::LocalArray(name)) => format!("the block declares the array '{name}'"),
        StretchPoint::Pause(Observer::Directive) => "this is not a synchronous compute region".to_owned(),
        StretchPoint::Pause(Observer::ForeignDirective) => "there is a directive for the host compiler".to_owned(),
        StretchPoint::Pause(Observer::Other) => "this statement may use them".to_owned(),
    };
    Some(format!("Joined regions' arrays return to the host here: {reason}"))
}
