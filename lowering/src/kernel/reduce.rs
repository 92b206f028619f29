//! Reduction operators, and the private copies into which gangs and threads reduce.

use crate::analysis::updates;
use crate::builder::{Arithmetic, Builder, Code, has_sign_bit};
use crate::private_copy::{PrivateCopy, store_result};
use acc_ir::*;

/// That of a candidate which no iteration has set. It loses every tie.
pub const NO_RANK: i64 = i64::MAX;

/// The value that leaves every other as it is. For a sum that is the negative zero.
pub fn identity(operator: ReductionOp, ty: &Type) -> Expr {
    use ReductionOp::*;
    let number = |value| Expr::integer(Type::I32, value).convert(ty.clone());
    match (operator, ty) {
        (Add, Type::Float(_)) => Expr::float(ty.clone(), -0.0),
        (Add, Type::Complex(float)) => {
            let zero = identity(Add, &Type::Float(*float));
            zero.clone().with(BinaryOp::Complex, zero)
        }
        (FloatMin | FloatMax, _) => Expr::float(ty.clone(), f64::NAN),
        (Compare(_) | Locate(_), _) => identity(operator.plain(), ty),
        (Follow, _) => number(0),
        (Min, Type::Float(_)) => Expr::float(ty.clone(), f64::INFINITY),
        (Max, Type::Float(_)) => Expr::float(ty.clone(), f64::NEG_INFINITY),
        (Min, Type::Integer { bits, signed: true }) => Expr::integer(ty.clone(), i64::MAX >> (64 - bits)),
        (Max, Type::Integer { bits, signed: true }) => Expr::integer(ty.clone(), i64::MIN >> (64 - bits)),
        (Min | BitAnd, _) => number(-1),
        (Multiply | FloatMultiply | And | Equivalent, _) => number(1),
        (Add | Max | BitOr | BitXor | Or | NotEquivalent, _) => number(0),
    }
}

/// Whether a partial result is anything but the operator's identity.
fn has_effect(operator: ReductionOp, partial: Expr) -> Expr {
    let differs = partial.clone().differs(identity(operator, &partial.ty));
    match (operator, &partial.ty) {
        (ReductionOp::FloatMin | ReductionOp::FloatMax, _) => partial.clone().equals(partial),
        (ReductionOp::Add, Type::Float(_)) => differs.with(BinaryOp::Or, !has_sign_bit(partial)),
        (ReductionOp::Add, Type::Complex(_)) => {
            let [real, imaginary] = [UnaryOp::Real, UnaryOp::Imaginary].map(|part| Expr::unary(part, partial.clone()));
            has_effect(operator, real).with(BinaryOp::Or, has_effect(operator, imaginary))
        }
        _ => differs,
    }
}

/// What an update with this comparison leaves.
fn choose(Comparison { is_max, takes_equal, takes_unordered, .. }: Comparison, old: Expr, new: Expr) -> Expr {
    let (lesser, greater) = if is_max != takes_unordered { (&old, &new) } else { (&new, &old) };
    let op = if takes_equal != takes_unordered { BinaryOp::LessEqual } else { BinaryOp::Less };
    let holds = lesser.clone().with(op, greater.clone());
    if takes_unordered { Expr::select(holds, old, new) } else { Expr::select(holds, new, old) }
}

pub fn combine(operator: ReductionOp, left: Expr, right: Expr) -> Expr {
    use ReductionOp::*;
    let ty = left.ty.clone();
    let (op, within) = match (operator, &ty) {
        (Compare(comparison), _) => return choose(comparison, left, right),
        (Locate(_) | Follow, _) => unreachable!("a candidate is combined whole"),
        (And, _) | (Multiply | Min, Type::Bool) => (BinaryOp::BitAnd, Type::Bool),
        (Or, _) | (Add | Max, Type::Bool) => (BinaryOp::BitOr, Type::Bool),
        (Equivalent, _) => (BinaryOp::Equal, Type::Bool),
        (NotEquivalent, _) => (BinaryOp::BitXor, Type::Bool),
        // Partial results may overflow where the serial ones do not, so they wrap.
        (Add, Type::Integer { bits, .. }) => (BinaryOp::Add, Type::Integer { bits: *bits, signed: false }),
        (Multiply, Type::Integer { bits, .. }) => (BinaryOp::Multiply, Type::Integer { bits: *bits, signed: false }),
        (Add, _) => (BinaryOp::Add, ty.clone()),
        (Multiply | FloatMultiply, _) => (BinaryOp::Multiply, ty.clone()),
        (Min | FloatMin, _) => (BinaryOp::Min, ty.clone()),
        (Max | FloatMax, _) => (BinaryOp::Max, ty.clone()),
        (BitAnd, _) => (BinaryOp::BitAnd, ty.clone()),
        (BitOr, _) => (BinaryOp::BitOr, ty.clone()),
        (BitXor, _) => (BinaryOp::BitXor, ty.clone()),
    };
    Expr::binary(op, left.convert(within.clone()), right.convert(within)).convert(ty)
}

/// Folds the copy into an original that other gangs may be updating.
pub fn accumulate_atomically(code: &mut Code, operator: ReductionOp, copy: &PrivateCopy) {
    copy.for_each_pair(code, &|code, partial, original| {
        for_each_scalar(code, [original, partial], &|code, [target, partial]| {
            let (old, partial) =
                (code.function.add_local(".old", target.ty.clone()), code.value(".part", partial.load()));
            let update = Some(combine(operator, code.function.load(old), partial));
            code.push(StatementKind::Atomic { target, old, update });
        })
    });
}

/// Visits the corresponding scalars of places that have one type.
fn for_each_scalar<B: Builder, const N: usize>(code: &mut B, places: [Place; N], visit: &impl Fn(&mut B, [Place; N])) {
    let Type::Record(record) = places[0].ty.clone() else { return visit(code, places) };
    for member in &record.members {
        code.repeat(Expr::index(member.count as i64), |code, index| {
            let inside =
                |place: Place| place.member(&member.name, member.offset, member.ty.clone()).element(index.clone());
            for_each_scalar(code, places.clone().map(inside), visit);
        });
    }
}

/// Those of a candidate: its value, its rank and its payload.
pub fn members(candidate: &Place) -> Vec<Place> {
    let Type::Record(record) = &candidate.ty else { unreachable!("a candidate is a record") };
    record
        .members
        .iter()
        .map(|member| candidate.clone().member(&member.name, member.offset, member.ty.clone()))
        .collect()
}

/// Visits the corresponding parts of the places that are combined as one: a whole candidate, or else each scalar.
pub fn for_each_unit<B: Builder, const N: usize>(
    code: &mut B,
    operator: ReductionOp,
    places: [Place; N],
    visit: &impl Fn(&mut B, [Vec<Place>; N]),
) {
    match operator {
        ReductionOp::Locate(_) => visit(code, places.each_ref().map(members)),
        _ => for_each_scalar(code, places, &|code, scalars| visit(code, scalars.map(|scalar| vec![scalar]))),
    }
}

/// Combines another unit's values into this one.
pub fn fold(code: &mut Code, operator: ReductionOp, unit: &[Place], mut other: Vec<Expr>) {
    let ReductionOp::Locate(Comparison { is_max, .. }) = operator else {
        return code.assign(unit[0].clone(), combine(operator, unit[0].clone().load(), other.remove(0)));
    };
    let compare = |part: usize, op| other[part].clone().with(op, unit[part].clone().load());
    let wins_tie = compare(0, BinaryOp::Equal).with(BinaryOp::BitAnd, compare(1, BinaryOp::Less));
    let wins = code.value(
        ".wins",
        compare(0, if is_max { BinaryOp::Greater } else { BinaryOp::Less }).with(BinaryOp::BitOr, wins_tie),
    );
    for (place, value) in unit.iter().zip(other) {
        code.assign(place.clone(), Expr::select(wins.clone(), value, place.clone().load()));
    }
}

pub fn reset(code: &mut Code, operator: ReductionOp, place: Place) {
    for_each_unit(code, operator, [place], &|code, [unit]| {
        for (part, place) in unit.into_iter().enumerate() {
            let value = match part {
                0 => identity(operator, &place.ty),
                1 => Expr::index(NO_RANK),
                _ => identity(ReductionOp::Follow, &place.ty),
            };
            code.assign(place, value);
        }
    });
}

pub fn accumulate(code: &mut Code, operator: ReductionOp, total: Place, partial: Place) {
    for_each_unit(code, operator, [total, partial], &|code, [total, partial]| {
        fold(code, operator, &total, partial.into_iter().map(Place::load).collect());
    });
}

/// Combines an element of the copy into the original, which it leaves alone if there is nothing to add. An array may
/// be on the device only in the part that the loop updates.
pub fn hand_back(code: &mut Code, operator: ReductionOp, copy: &PrivateCopy, index: Expr, partial: Place) {
    use ReductionOp::*;
    let total = copy.original_element(&code.function, index);
    let makes_truth = code.function.language == Language::C && matches!(operator, And | Or);
    if copy.is_single() && !total.ty.is_record() {
        return store_result(code, total.clone(), combine(operator, total.load(), partial.load()));
    } else if copy.is_single() && operator.locates() || makes_truth {
        return accumulate(code, operator, total, partial);
    }
    for_each_scalar(code, [total, partial], &|code, [total, partial]| {
        code.when(has_effect(operator, partial.clone().load()), |code| accumulate(code, operator, total, partial));
    });
}

/// Declares a copy that holds the operator's identity, and makes the statements use it.
pub fn start_reduction(code: &mut Code, reduction: &Reduction, block: &mut [Statement]) -> PrivateCopy {
    let copy = PrivateCopy::declare(code, &reduction.item);
    copy.redirect(&mut code.function, block);
    // Code that looks at its own sum must find the zero that the specification gives it.
    let is_real_sum = reduction.operator == ReductionOp::Add && copy.is_single() && copy.run.element.is_float();
    if is_real_sum && updates(block).get(&copy.name) == Some(&None) {
        code.assign(copy.element(&code.function, Expr::index(0)), Expr::index(0));
        return copy;
    }
    code.repeat(copy.run.count.clone(), |code, index| {
        let element = copy.element(&code.function, index);
        reset(code, reduction.operator, element);
    });
    copy
}
