//! The Fortran that calls an entry. A `block` holds the interface and the temporaries, so the user's declarations
//! stay as they are, and each OpenMP thread has its own.

use super::text::Code;
use crate::translate::{HostArgument, Passing};

/// The intrinsic functions that the translator puts around the user's names. It puts the user's own expressions in
/// parentheses, so none of those starts like one of these.
const INQUIRIES: [&str; 4] = ["lbound", "loc", "present", "size"];

/// The name of the variable that receives the device address in the given argument. The caller declares it.
pub fn device_address(entry: &str, position: usize) -> String {
    format!("{entry}_address{position}")
}

/// The linker symbol of an entry. It is the one that gfortran would choose, since not every interface can be
/// `bind(c)`, and it has no inner underscore, which some options would treat differently.
pub fn symbol(entry: &str) -> String {
    format!("{entry}_")
}

/// `is_hidden` says whether the name of an intrinsic function means something else where the call stands.
pub fn call(entry: &str, arguments: &[HostArgument], is_hidden: impl Fn(&str) -> bool) -> Vec<Code> {
    let (mut declarations, mut evaluations, mut actuals) = (interface(entry, arguments), Vec::new(), Vec::new());
    for (index, argument) in arguments.iter().enumerate() {
        let temporary = format!("accc_value{index}");
        let statements = match argument.passing {
            Passing::Holder => Some(location(&temporary, &argument.text)),
            Passing::Procedure => Some(procedure_address(&temporary, argument)),
            _ => evaluation(&temporary, argument, &is_hidden),
        };
        actuals.push(match statements {
            _ if argument.passing == Passing::DeviceAddress => device_address(entry, index),
            Some(statements) => {
                declarations.push(format!("integer(8) :: {temporary}"));
                evaluations.extend(statements);
                temporary
            }
            None => argument.text.clone(),
        });
    }
    evaluations.push(format!("call {entry}({})", actuals.join(", ")));
    in_block([declarations, evaluations].concat()).into_iter().map(Code::from).collect()
}

/// The statements that put an integer argument in a temporary, which converts its kind.
fn evaluation(temporary: &str, argument: &HostArgument, is_hidden: impl Fn(&str) -> bool) -> Option<Vec<String>> {
    if argument.passing != Passing::Integer {
        return None;
    }
    let is_used = |function: &str| {
        [&argument.text].into_iter().chain(&argument.guard).any(|text| text.starts_with(&format!("{function}(")))
    };
    let hidden: Vec<_> = INQUIRIES.into_iter().filter(|function| is_used(function) && is_hidden(function)).collect();
    let mut statements: Vec<_> = hidden.iter().map(|function| format!("intrinsic {function}")).collect();
    let assignment = format!("{temporary} = {}", argument.text);
    match &argument.guard {
        None => statements.push(assignment),
        Some(guard) => statements.extend([format!("{temporary} = 0"), format!("if ({guard}) {assignment}")]),
    }
    Some(if hidden.is_empty() { statements } else { in_block(statements) })
}

/// A dummy pointer goes through a local one, since gfortran's `c_funloc` would give the dummy's own address.
fn procedure_address(temporary: &str, HostArgument { text, guard, .. }: &HostArgument) -> Vec<String> {
    let address = |name: &str| format!("{temporary} = transfer(accc_funloc({name}), {temporary})");
    let (declaration, statements) = match text.rsplit_once(" :: ") {
        Some((like, name)) => (
            Some(format!("{like} :: accc_procedure")),
            vec![format!("accc_procedure => {name}"), address("accc_procedure")],
        ),
        None => (None, vec![address(text)]),
    };
    let mut lines = vec!["use, intrinsic :: iso_c_binding, only: accc_funloc => c_funloc".to_owned()];
    lines.extend(["intrinsic transfer, present".to_owned()].into_iter().chain(declaration));
    lines.push(format!("{temporary} = 0"));
    lines.extend(statements.iter().map(|line| format!("if ({}) {line}", guard.as_deref().unwrap_or(".true."))));
    in_block(lines)
}

/// gfortran passes a descriptor itself only to a dummy that is declared like the variable. After this, `target` has it
/// expect any call to change an allocatable's elements.
fn location(temporary: &str, declaration: &str) -> Vec<String> {
    let (attributes, name) = declaration.rsplit_once(" :: ").expect("a holder's text is a declaration");
    let target = if attributes.contains(", allocatable") { ", target" } else { "" };
    let interface = format!(
        "interface;pure subroutine acc__locate(holder, address);import;{attributes}{target}, optional, intent(in) :: holder;\
         integer(8), intent(out) :: address;end subroutine;end interface"
    );
    in_block(
        interface.split(';').map(str::to_owned).chain([format!("call acc__locate({name}, {temporary})")]).collect(),
    )
}

pub fn in_block(statements: Vec<String>) -> Vec<String> {
    [vec!["block".to_owned()], statements, vec!["end block".to_owned()]].concat()
}

/// It is `pure` so that directives may stand in pure procedures and in `do concurrent`.
fn interface(entry: &str, arguments: &[HostArgument]) -> Vec<String> {
    let binding = if arguments.iter().any(|argument| argument.passing.is_class()) {
        String::new()
    } else {
        format!(" bind(c, name='{}')", symbol(entry))
    };
    let dummies: Vec<_> = (0..arguments.len()).map(|index| format!("a{index}")).collect();
    let mut lines = vec!["interface".to_owned(), format!("pure subroutine {entry}({}){binding}", dummies.join(","))];
    lines.push("use, intrinsic :: iso_c_binding, only: c_int64_t".to_owned());
    lines.extend(
        arguments.iter().zip(&dummies).map(|(argument, dummy)| format!("{} :: {dummy}", dummy_type(argument.passing))),
    );
    lines.extend(["end subroutine".to_owned(), "end interface".to_owned()]);
    lines
}

/// Without `target`, gfortran would assume that the runtime neither writes through an address nor keeps it.
fn dummy_type(passing: Passing) -> &'static str {
    match passing {
        Passing::Address => "type(*), target, optional, intent(in)",
        Passing::Elements => "type(*), dimension(*), target, optional, intent(in)",
        Passing::Descriptor => "type(*), dimension(..), target, optional, intent(in)",
        Passing::ClassAddress => "class(*), target, optional, intent(in)",
        Passing::ClassDescriptor => "class(*), dimension(..), target, optional, intent(in)",
        Passing::Integer | Passing::Holder | Passing::Procedure => "integer(c_int64_t), value",
        Passing::DeviceAddress => "integer(c_int64_t), intent(out)",
    }
}
