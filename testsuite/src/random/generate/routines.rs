//! Calls of device routines: by value, by reference, and with a loop for the lanes.

use super::Generator;
use super::arrays::{Claim, Layout};
use super::loops::Level;
use super::positions::Position;
use super::values::Value;
use crate::random::language::{Kind, Lines};

const C_MIX: &str = "\
#pragma acc routine seq
static int NAME(int first, int second) {
  if (first > second) return first % 5;
  int sum = 0;
  for (int turn = 0; turn < second % 4; turn++) {
    if (turn == first) return 7;
    sum += turn - first % 3;
  }
  return sum;
}
";

const FORTRAN_MIX: &str = "\
elemental integer function NAME(first, second)
  !$acc routine seq
  integer, intent(in) :: first, second
  integer :: turn
  NAME = mod(first, 5)
  if (first > second) return
  NAME = 0
  do turn = 0, mod(second, 4) - 1
    if (turn == first) return
    NAME = NAME + turn - mod(first, 3)
  end do
end function
";

const C_ADD: &str = "\
#pragma acc routine seq
static void NAME(TYPE *place, int value) { *place += value; }
";

const FORTRAN_ADD: &str = "\
subroutine NAME(place, value)
  !$acc routine seq
  TYPE :: place
  integer, value :: value
  place = place + value
end subroutine
";

const C_ROW: &str = "\
#pragma acc routine vector
static void NAME(TYPE *row, int count, int value) {
#pragma acc loop vector
  for (int at = 0; at < count; at++) row[at] = value + at % 3;
}
";

const FORTRAN_ROW: &str = "\
subroutine NAME(row, count, value)
  !$acc routine vector
  TYPE :: row(:)
  integer, value :: count, value
  integer :: at
  !$acc loop vector
  do at = 1, count
    row(at) = value + mod(at, 3)
  end do
end subroutine
";

impl Generator {
    fn routine(&mut self, stem: &str, kind: Kind, [c, fortran]: [&str; 2]) -> String {
        let name = format!("{stem}_{kind:?}").to_lowercase();
        let text = self.language.pick(c, fortran).replace("NAME", &name).replace("TYPE", self.language.type_name(kind));
        self.routines.insert(text);
        name
    }

    pub(super) fn call_function(&mut self, first: Value, second: Value) -> Value {
        let name = self.routine("mix", Kind::Int, [C_MIX, FORTRAN_MIX]);
        let [first, second] = [first, second].map(|value| self.as_kind(Kind::Int, value).text);
        Value::integer(format!("{name}({first}, {second})"), 9)
    }

    pub(super) fn call_subroutine(&mut self, place: &str, kind: Kind, value: Value) -> Lines {
        let name = self.routine("add", kind, [C_ADD, FORTRAN_ADD]);
        let value = self.as_kind(Kind::Int, self.at_most(value, 2)).text;
        self.language.call(format!("{name}({}{place}, {value})", self.language.pick("&", "")))
    }

    /// Sets a row of the iteration's own with a `vector` routine, or in Fortran with array syntax.
    pub(super) fn whole_row(&mut self) -> Lines {
        let (value, size) = (self.value(), self.any_size());
        let count = if size.high * self.scope.visits > self.plan.budget { Position::constant(3) } else { size };
        let claim = self.claim(1);
        let array = &self.arrays[claim.array];
        let has_rows = claim.fixed.last().is_some_and(Option::is_none)
            && !matches!(array.layout, Layout::Field | Layout::Flat)
            && array.extents[..claim.fixed.len() - 1].iter().product::<i64>() * count.high <= self.plan.budget * 4;
        if !has_rows {
            return self.store_value(value);
        }
        let (kind, row) = (array.kind, self.row(&claim, &count));
        let value = self.as_kind(Kind::Int, value).text;
        if self.scope.level < Level::Vector || self.scope.has_lanes || !self.nest.is_promised || self.chance(3) {
            let place = if self.is_c() { format!("*{row}") } else { row };
            return self.language.assign(&place, value);
        }
        let name = self.routine("set_row", kind, [C_ROW, FORTRAN_ROW]);
        self.language.call(format!("{name}({row}, {count}, {value})"))
    }

    /// C's pointer to the row, or Fortran's section.
    fn row(&mut self, claim: &Claim, count: &Position) -> String {
        let mut subscripts: Vec<_> = claim.fixed.iter().map(|fixed| fixed.clone().unwrap_or_default().1).collect();
        subscripts.last_mut().into_iter().for_each(|column| column.high = count.high);
        let first = self.element(claim.array, &subscripts);
        let array = &self.arrays[claim.array];
        let mut ranges: Vec<_> = subscripts.into_iter().map(|at| at.plus(array.lower).to_string()).collect();
        ranges
            .last_mut()
            .into_iter()
            .for_each(|column| *column += &format!(":{}", count.clone().plus(array.lower - 1)));
        if self.is_c() { format!("&{first}") } else { array.spell(self.language, ranges) }
    }
}
