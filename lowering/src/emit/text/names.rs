//! The user's names, changed only where C, CUDA or OpenCL has taken them.

use acc_ir::{Math, VarId, Variable};
use std::collections::{HashMap, HashSet};

const RESERVED: &str = "abs alignas alignof and and_eq asm assert auto barrier bitand bitor blockDim blockIdx bool \
    break case catch char class clz compl complex concept const constant constexpr continue decltype default delete do \
    double else enum errno explicit export extern fabs false float fmax fmin for friend generic global goto gridDim \
    half if imaginary inline int kernel linux local long max mem_fence min mutable namespace new noexcept not not_eq \
    nullptr operator or or_eq pipe popcount printf private protected public quad register requires restrict return \
    short signed sizeof static stderr stdin stdout struct switch template this threadIdx throw true try typedef typeid \
    typename typeof uchar uint ulong uniform union unix unsigned ushort using vec_step virtual void volatile warpSize \
    while xor xor_eq read_only write_only read_write";

const RESERVED_PREFIXES: [&str; 9] = ["_", "acc_", "atom_", "atomic", "cl_", "cuda", "get_", "image", "native_"];

/// The names that are in scope.
pub struct Names {
    /// In the order of their declarations, each with its variable if it has one.
    declared: Vec<(String, Option<VarId>)>,
    taken: HashSet<String>,
    variables: HashMap<VarId, String>,
    /// Kept free for the user's own variables.
    reserved: HashSet<String>,
}

impl Names {
    pub fn avoiding<'a>(users_names: impl Iterator<Item = &'a str>) -> Names {
        let (declared, taken, variables) = Default::default();
        Names { declared, taken, variables, reserved: users_names.map(identifier).collect() }
    }

    pub fn of(&self, variable: VarId) -> Option<&str> {
        self.variables.get(&variable).map(String::as_str)
    }

    pub fn declare(&mut self, id: VarId, variable: &Variable) -> String {
        let name = self.unused(&variable.name, !variable.is_temporary());
        self.variables.insert(id, name.clone());
        self.declared.push((name.clone(), Some(id)));
        name
    }

    /// A name for something that is no variable of the IR.
    pub fn temporary(&mut self, wanted: &str) -> String {
        let name = self.unused(wanted, false);
        self.declared.push((name.clone(), None));
        name
    }

    /// What `leave` takes to end the scopes that begin after this.
    pub fn scope(&self) -> usize {
        self.declared.len()
    }

    pub fn leave(&mut self, scope: usize) {
        for (name, variable) in self.declared.drain(scope..) {
            self.taken.remove(&name);
            variable.map(|id| self.variables.remove(&id));
        }
    }

    fn unused(&mut self, wanted: &str, is_users: bool) -> String {
        let mut stem = identifier(wanted);
        if is_reserved(&stem) {
            stem = if RESERVED_PREFIXES.iter().any(|prefix| stem.starts_with(prefix)) {
                format!("v_{stem}")
            } else {
                stem + "_"
            };
        }
        let numbered = (2..).map(|number| format!("{}_{number}", stem.trim_end_matches('_')));
        let is_free =
            |name: &String| !self.taken.contains(name) && (is_users && *name == stem || !self.reserved.contains(name));
        let name = [stem.clone()].into_iter().chain(numbered).find(is_free).expect("there are numbers enough");
        self.taken.insert(name.clone());
        name
    }
}

pub fn identifier(name: &str) -> String {
    let name: String =
        name.trim_start_matches('.').chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    if name.starts_with(|c: char| !c.is_ascii_digit()) { name } else { format!("t{name}") }
}

fn is_reserved(name: &str) -> bool {
    // The second form catches vector types, such as `float4`.
    let is_word = |word: &str| word == name || word == name.trim_end_matches(|c: char| c.is_ascii_digit());
    let could_be_macro = name.len() > 2 && !name.contains(|c: char| c.is_ascii_lowercase());
    could_be_macro
        || name.ends_with("_t")
        || RESERVED.split_whitespace().any(is_word)
        || RESERVED_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || [name, name.strip_suffix('f').unwrap_or(name)].iter().any(|name| name.parse::<Math>().is_ok())
}

#[test]
fn names_stay_unless_they_clash() {
    let mut names = Names::avoiding(["j"].into_iter());
    let wanted = ["i", "i", "local", "local", "float4", "sinf", ".sum", "", "a%b", "NAN", "j", "acc_state"];
    let given = ["i", "i_2", "local_", "local_2", "float4_", "sinf_", "sum", "t", "a_b", "NAN_", "j_2", "v_acc_state"];
    assert_eq!(wanted.map(|name| names.temporary(name)), given);
    names.leave(1);
    assert_eq!(["i", "local"].map(|name| names.temporary(name)), ["i_2", "local_"]);
}
