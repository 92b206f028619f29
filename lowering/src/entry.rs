//! An entry on its way through the passes: its IR, and what earlier passes have found out for later ones.
//!
//! Until `outline` an entry has at most one compute construct. From `add_fallback` on, that may have two `Region`
//! statements, in the two arms of an `if`, which are called its *versions*.

use crate::analysis::ImplicitData;
use crate::estimate::Estimator;
use crate::pass::Unit;
use crate::usage::base_variable;
use acc_ir::*;
use acc_source::Diagnostic;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::mem;
use std::rc::Rc;

#[derive(Default)]
pub struct Entry {
    pub function: Function,
    pub role: Role,
    /// What the pass that has just run has split off. Each goes through the passes that follow.
    pub variants: Vec<Entry>,
    pub analysis: Findings,
    pub data: Bindings,
    /// Set by `begin_region`.
    pub construct: Option<Construct>,
    /// Set by `outline`: one for each `Region` statement, in the order of `walk_block`.
    pub kernels: Vec<KernelSite>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    /// The one that the host text calls, and that the report is about.
    #[default]
    Main,
    /// Runs where a rare test fails.
    Fallback,
    /// Runs on the host's cores, and needs no kernels for a device.
    Cores,
}

#[derive(Default)]
pub struct Findings {
    /// How many of the region's reductions come from its clauses.
    pub named_reductions: usize,
    /// The warning for each loop that has lost the word `independent`, unless it runs in parallel after all.
    pub demoted: Vec<(Span, Diagnostic)>,
    /// The region as it was analysed, before its loops were restructured.
    pub analysed: Option<Region>,
    /// The run-time tests on which restructuring rests.
    pub relied_on: Vec<Assumption>,
    /// Whether the region is a sequence of launches rather than one.
    pub is_sequence: bool,
    /// Where it is one so that its gangs do not race, their work arrays, and whether each starts with values.
    pub work_arrays: Vec<(Private, bool)>,
    pub implicit: ImplicitData,
    /// The tests on which the analysis rests, each with the symbol of the variant that takes over if it fails.
    pub forks: Vec<(Assumption, String)>,
    /// What the first version rests on, and the `Bool` variable that says whether all of it holds.
    pub assumptions: Option<(Vec<Assumption>, VarId)>,
    /// The variables that counted loops before each loop got an index of its own.
    pub indices: BTreeSet<VarId>,
}

/// Where kernels find the program's data.
#[derive(Default)]
pub struct Bindings {
    /// The scalars that live in device memory.
    pub on_device: BTreeSet<VarId>,
    /// The variables that many threads touch.
    pub busy: BTreeSet<VarId>,
    /// Everything that the region maps: the items of its clauses, and then the implicit ones.
    pub items: Vec<DataItem>,
    /// For each pointer that the region sets, the variables, or their targets, that it may point into.
    pub pointer_sources: BTreeMap<VarId, Vec<(VarId, bool)>>,
    /// For each of the program's scalars that is passed by value, the `Local` that holds the value.
    pub values: HashMap<VarId, VarId>,
    /// For each `Local` that kernels hand to each other, the variable in device memory that replaces it.
    pub moved: HashMap<VarId, VarId>,
    /// From the host's address to the device's, by the variable and whether it is its target that was mapped.
    pub biases: HashMap<(VarId, bool), Expr>,
    /// The address that kernels are given for each variable in memory.
    pub addresses: HashMap<VarId, Expr>,
    /// For a variable in device memory or a device pointer, the host's own and when it is safe to read through.
    pub on_host: HashMap<VarId, (VarId, Expr)>,
}

impl Bindings {
    /// Whether it is a scalar on the device that few threads touch, which may be in pinned memory.
    pub fn may_be_pinned(&self, variable: VarId) -> bool {
        self.on_device.contains(&variable) && !self.busy.contains(&variable)
    }
}

/// What the host knows of a compute construct once it has begun.
pub struct Construct {
    pub kind: RegionKind,
    pub span: Span,
    pub offload: Expr,
    pub runs_on_device: Expr,
    /// Multiprocessors, or host threads.
    pub units: Expr,
    /// The threads and the bytes of shared memory that the device allows a block.
    pub block_limits: [Expr; 2],
}

#[derive(Clone)]
pub struct KernelSite {
    pub processor: Processor,
    pub is_reported: bool,
    pub estimator: Rc<Estimator>,
    /// A pass has chosen its form, so it gets the plain schedule and no other pass tries it.
    pub is_reshaped: bool,
    /// The mean trips of its ragged loops, or 0 if the host cannot tell.
    pub usual_trips: Option<Expr>,
    /// `Bool`: the next launch reads the scratch memory that was reserved before this one.
    pub keeps_scratch: Option<Expr>,
}

impl KernelSite {
    pub fn new(processor: Processor, is_reported: bool) -> KernelSite {
        let estimator = Rc::default();
        KernelSite { processor, is_reported, estimator, is_reshaped: false, usual_trips: None, keeps_scratch: None }
    }
}

impl Unit for Entry {
    fn visit_ir(&self, visit: &mut dyn FnMut(&Function)) {
        visit(&self.function)
    }

    fn findings(&self) -> Vec<String> {
        let (mut unique, mut volatile) = (BTreeSet::new(), BTreeSet::new());
        walk_places_mut(&mut self.region().map_or(Block::new(), |region| region.body.clone()), &mut |place| {
            volatile.extend(base_variable(place).filter(|_| place.is_volatile));
            let is_unique = matches!(place.root, Root::Target { aliasing: Aliasing::Exclusive, .. });
            unique.extend(base_variable(place).filter(|_| is_unique));
        });
        let list = |(title, variables): (&str, &BTreeSet<VarId>)| {
            let names: Vec<_> = variables.iter().map(|id| self.function.variables[*id].name.as_str()).collect();
            (!names.is_empty()).then(|| format!("{title}: {}", names.join(", ")))
        };
        let sets = [("restrict", &unique), ("volatile", &volatile), ("in device memory", &self.data.on_device)];
        let implicit =
            self.analysis.implicit.items.iter().map(|item| format!("implicit {:?} {}", item.action, item.spelling));
        let sequence = self.analysis.is_sequence.then(|| "a sequence of launches".to_owned());
        let forks = self.analysis.forks.iter().map(|(test, _)| format!("a variant takes over if {}", test.failure));
        let sequence = sequence.into_iter().chain(forks);
        sets.into_iter().filter_map(list).chain(implicit).chain(sequence).collect()
    }
}

impl Entry {
    /// The first version.
    pub fn region(&self) -> Option<&Region> {
        first_region(&self.function.body)
    }

    pub fn each_region(&mut self, mut rewrite: impl FnMut(&mut Function, &mut Region)) {
        let mut body = mem::take(&mut self.function.body);
        regions_mut(&mut body).into_iter().for_each(|region| rewrite(&mut self.function, region));
        self.function.body = body;
    }

    /// Takes the construct out while `rewrite` runs. That gets its clauses and the body of each version, and returns the
    /// host code to put directly before and after it.
    pub fn rewrite_construct(
        &mut self,
        rewrite: impl FnOnce(&mut Entry, &mut Region, &mut [Block], &Span) -> [Block; 2],
    ) {
        let mut body = mem::take(&mut self.function.body);
        if let Some((block, at)) = find_construct(&mut body) {
            let span = block[at].span.clone();
            let mut regions = regions_mut(&mut block[at..=at]);
            let mut versions: Vec<_> = regions.iter_mut().map(|region| mem::take(&mut region.body)).collect();
            let mut clauses = mem::take(regions[0]);
            let [before, after] = rewrite(self, &mut clauses, &mut versions, &span);
            regions.into_iter().zip(versions).for_each(|(region, body)| *region = Region { body, ..clauses.clone() });
            block.splice(at + 1..at + 1, after);
            block.splice(at..at, before);
        }
        self.function.body = body;
    }

    pub fn add_variant(&mut self, function: Function, role: Role) -> &mut Entry {
        let role = if self.role == Role::Cores { Role::Cores } else { role };
        self.variants.push(Entry { function, role, ..Entry::default() });
        self.variants.last_mut().expect("it was just added")
    }
}

fn first_region(block: &[Statement]) -> Option<&Region> {
    block.iter().find_map(|statement| match &statement.kind {
        StatementKind::Region(region) => Some(&**region),
        _ => statement.blocks().into_iter().find_map(|inner| first_region(inner)),
    })
}

fn regions_mut(block: &mut [Statement]) -> Vec<&mut Region> {
    let mut regions = Vec::new();
    for statement in block {
        if matches!(statement.kind, StatementKind::Region(_)) {
            let StatementKind::Region(region) = &mut statement.kind else { continue };
            regions.push(&mut **region);
        } else {
            regions.extend(statement.blocks_mut().into_iter().flat_map(|inner| regions_mut(inner)));
        }
    }
    regions
}

/// The block and the position of the `Region`, or of the `if` that chooses between two.
fn find_construct(block: &mut Block) -> Option<(&mut Block, usize)> {
    let at = block.iter().position(|statement| first_region(std::slice::from_ref(statement)).is_some())?;
    let arms_with_regions = block[at].blocks().into_iter().filter(|arm| first_region(arm).is_some()).count();
    if arms_with_regions != 1 {
        return Some((block, at));
    }
    block[at].blocks_mut().into_iter().find_map(find_construct)
}

/// Replaces each `Region` statement with what `lower` makes of it.
pub fn replace_regions(block: &mut Block, lower: &mut impl FnMut(Region, &Span) -> Block) {
    for mut statement in mem::take(block) {
        if let StatementKind::Region(region) = statement.kind {
            block.extend(lower(*region, &statement.span));
            continue;
        }
        statement.blocks_mut().into_iter().for_each(|inner| replace_regions(inner, lower));
        block.push(statement);
    }
}
