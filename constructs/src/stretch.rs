//! Finds the stretches of a file's host code: runs of statements that join regions, and cannot see their arrays.
//!
//! A front end describes each procedure as a tree of `HostStatement`s, and puts a call at each point of the `Plan`.
//!
//! ```text
//!                                       begin
//! for step = 1, steps                   for step = 1, steps
//!   region                                resume; region
//!   swap the pointers            =>       swap the pointers
//!   if step % 100 == 0                    if step % 100 == 0
//!     call output(a)                        pause; call output(a)
//!                                       end
//! ```
//!
//! The runtime holds something back only after a `Begin` or a `Resume`, and every path from there to a statement that
//! could tell passes a `Pause` or the `End`. A jump into a stretch does no harm, since each point stands on its own. A
//! procedure that has no such statement is *transparent*: it needs no points, and a stretch reaches through calls of it.

use acc_directives::{ClauseKind, Directive};
use acc_ir::{Function, Observer, Operation, Span, Statement, StatementKind, StretchPoint};
use std::collections::{BTreeMap, BTreeSet};

/// The runtime keeps no shorter array on the device, so a smaller variable is never a part of one.
pub const LEAST_KEPT_BYTES: u64 = acc_abi::LEAST_KEPT_BYTES as u64;

/// Orders the statements of a file as its text does. No two have the same.
pub type Position = usize;

pub struct HostStatement {
    pub position: Position,
    pub span: Span,
    /// Of the statement itself, with its conditions and bounds.
    pub action: Action,
    /// The procedures of this file that it calls, by their numbers.
    pub calls: Vec<usize>,
    pub blocks: Vec<Vec<HostStatement>>,
}

pub enum Action {
    /// It touches scalars, pointers and descriptors alone.
    Scalars,
    /// The same, and it repeats its blocks.
    Loop,
    Region,
    /// Goes on from one of the `Case`s inside it.
    Switch,
    Case,
    /// Goes on from the construct around it that starts there, or else anywhere.
    Jump(Option<Position>),
    Observes(Observer),
    /// It observes, and no code can be put directly before or after it.
    Sealed,
}

pub struct Procedure {
    pub name: String,
    pub body: Vec<HostStatement>,
    /// Whether a call does more than run the body, or may run another.
    pub is_opaque: bool,
}

#[derive(Default)]
pub struct Points {
    pub before: Vec<(Span, StretchPoint)>,
    pub after: Vec<(Span, StretchPoint)>,
}

#[derive(Default)]
pub struct Plan {
    pub points: BTreeMap<Position, Points>,
    /// The regions that a loop of a stretch runs.
    repeated: BTreeSet<Position>,
    /// Each region's `Region::turns`.
    turns: BTreeMap<Position, Vec<u32>>,
}

/// Stands for any number of regions from this one up.
const SEVERAL: u32 = 2;
/// How many calls and regions of a stretch are followed to find their order.
const MOST_TRACED: u32 = 128;

struct Planner<'a> {
    procedures: &'a [Procedure],
    /// For each transparent procedure, how many regions a call runs.
    transparent: Vec<Option<u32>>,
    /// The procedures whose regions have been noted as repeated.
    visited: BTreeSet<usize>,
    next_turn: u32,
    plan: Plan,
}

impl Action {
    /// For a compute construct. The caller answers for the expressions in its clauses.
    pub fn of_region(directive: &Directive) -> Action {
        if directive.has(ClauseKind::Wait) { Action::Observes(Observer::Directive) } else { Action::Region }
    }
}

impl Plan {
    pub fn of(procedures: &[Procedure]) -> Plan {
        let (transparent, visited) = (vec![None; procedures.len()], BTreeSet::new());
        let mut planner = Planner { procedures, transparent, visited, next_turn: 0, plan: Plan::default() };
        planner.find_transparent();
        procedures.iter().for_each(|procedure| planner.search(&procedure.body));
        planner.plan
    }

    /// Notes in the entry of the region at this position what the plan knows of it.
    pub fn annotate(&self, position: Position, entry: &mut Function) {
        for statement in &mut entry.body {
            if let StatementKind::Region(region) = &mut statement.kind {
                region.is_repeated = self.repeated.contains(&position);
                region.turns = self.turns.get(&position).cloned().unwrap_or_default();
            }
        }
    }
}

/// The body of the entry for a point.
pub fn operations(span: &Span, point: StretchPoint) -> Vec<Statement> {
    vec![Statement::operation(span, Operation::Stretch(point))]
}

impl HostStatement {
    fn inner(&self) -> impl Iterator<Item = &HostStatement> {
        self.blocks.iter().flatten()
    }

    fn any(&self, test: &impl Fn(&HostStatement) -> bool) -> bool {
        test(self) || self.inner().any(|inner| inner.any(test))
    }
}

impl Planner<'_> {
    /// Callees come first, so a recursive procedure never does.
    fn find_transparent(&mut self) {
        loop {
            let known = self.transparent.iter().flatten().count();
            for (number, Procedure { body, is_opaque, .. }) in self.procedures.iter().enumerate() {
                let observes = |statement: &HostStatement| statement.any(&|part| self.own_observer(part).is_some());
                if self.transparent[number].is_none() && !is_opaque && !body.iter().any(observes) {
                    self.transparent[number] = Some(self.regions_in(body));
                }
            }
            if self.transparent.iter().flatten().count() == known {
                return;
            }
        }
    }

    fn own_observer(&self, statement: &HostStatement) -> Option<Observer> {
        match &statement.action {
            Action::Observes(observer) => Some(observer.clone()),
            Action::Sealed => Some(Observer::ForeignDirective),
            _ => {
                let callee = statement.calls.iter().find(|callee| self.transparent[**callee].is_none())?;
                Some(Observer::Call(self.procedures[*callee].name.clone()))
            }
        }
    }

    /// Why the whole statement has to run with the host's data current.
    fn observer(&self, statement: &HostStatement) -> Option<Observer> {
        let has_sealed = || statement.inner().any(|inner| matches!(inner.action, Action::Sealed));
        let is_switch = matches!(statement.action, Action::Switch);
        self.own_observer(statement)
            .or_else(|| has_sealed().then_some(Observer::ForeignDirective))
            .or_else(|| if is_switch { self.observer_around_case(statement) } else { None })
    }

    /// A jump to the case would miss a pause before the statement that holds it.
    fn observer_around_case(&self, statement: &HostStatement) -> Option<Observer> {
        let has_case = |inner: &&HostStatement| inner.any(&|part| matches!(part.action, Action::Case));
        statement.inner().filter(has_case).find_map(|inner| match inner.action {
            Action::Loop => self.first_observer(inner),
            _ => self.observer(inner).or_else(|| self.observer_around_case(inner)),
        })
    }

    /// How many regions the statement may run without a pause around them.
    fn regions(&self, statement: &HostStatement) -> u32 {
        if self.observer(statement).is_some() {
            return 0;
        }
        let called: u32 = statement.calls.iter().filter_map(|callee| self.transparent[*callee]).sum();
        let inside = statement.blocks.iter().map(|block| self.regions_in(block)).max().unwrap_or(0);
        SEVERAL.min(match statement.action {
            Action::Region => 1,
            Action::Loop => SEVERAL * (called + inside),
            _ => called + inside,
        })
    }

    fn regions_in(&self, block: &[HostStatement]) -> u32 {
        block.iter().map(|statement| self.regions(statement)).sum::<u32>().min(SEVERAL)
    }

    /// Looks for stretches in code that runs with the host's data current. A pause that is sure to come ends one.
    fn search(&mut self, block: &[HostStatement]) {
        let is_break = |statement: &HostStatement| {
            self.observer(statement).is_some() || matches!(statement.action, Action::Jump(_))
        };
        for run in block.split_inclusive(is_break).collect::<Vec<_>>() {
            let joins =
                |statement: &HostStatement| self.regions(statement) > 0 && !matches!(statement.action, Action::Jump(_));
            let joined = run.iter().position(joins).zip(run.iter().rposition(joins));
            let joined = joined.map(|(first, last)| first..last + 1).filter(|at| self.pays(&run[at.clone()]));
            let joined = joined.unwrap_or_default();
            self.join(&run[joined.clone()]);
            let others = run[..joined.start].iter().chain(&run[joined.end..]);
            others.flat_map(|statement| &statement.blocks).for_each(|inner| self.search(inner));
        }
    }

    /// One call has its own stretch inside, and one branch is better searched arm by arm.
    fn pays(&self, run: &[HostStatement]) -> bool {
        run.len() > 1 || matches!(run[0].action, Action::Loop)
    }

    fn join(&mut self, stretch: &[HostStatement]) {
        let (Some(first), Some(last)) = (stretch.first(), stretch.last()) else { return };
        let begin = StretchPoint::Begin { last_line: self.last_line(last) };
        self.points(first).before.push((first.span.clone(), begin));
        let pauses = self.place_pauses(stretch, first.position);
        self.follow(stretch, pauses, false);
        self.trace(stretch, false, true, &mut { MOST_TRACED });
        self.points(last).after.push((last.span.clone(), StretchPoint::End));
    }

    fn last_line(&self, statement: &HostStatement) -> u32 {
        let last = statement.inner().filter(|inner| self.regions(inner) > 0).last();
        last.map_or(statement.span.line, |inner| self.last_line(inner))
    }

    fn points(&mut self, statement: &HostStatement) -> &mut Points {
        self.plan.points.entry(statement.position).or_default()
    }

    /// Returns whether it placed any. `start` is where the stretch does.
    fn place_pauses(&mut self, block: &[HostStatement], start: Position) -> bool {
        let (mut any, mut is_paused) = (false, false);
        for statement in block {
            let Some(reason) = self.reason_to_pause(statement, start) else {
                is_paused = false;
                statement.blocks.iter().for_each(|inner| any |= self.place_pauses(inner, start));
                continue;
            };
            // A label between two such statements is a statement of its own.
            if !std::mem::replace(&mut is_paused, true) {
                self.points(statement).before.push((statement.span.clone(), StretchPoint::Pause(reason)));
            }
            statement.blocks.iter().for_each(|inner| self.search(inner));
            any = true;
        }
        any
    }

    /// A loop without regions gets one pause for all its trips.
    fn reason_to_pause(&self, statement: &HostStatement, start: Position) -> Option<Observer> {
        self.observer(statement).or_else(|| match statement.action {
            Action::Jump(target) if target.is_none_or(|target| target < start) => Some(Observer::Jump),
            Action::Loop if self.regions(statement) == 0 => self.first_observer(statement),
            _ => None,
        })
    }

    fn first_observer(&self, statement: &HostStatement) -> Option<Observer> {
        self.observer(statement).or_else(|| statement.inner().find_map(|inner| self.first_observer(inner)))
    }

    /// Numbers the regions in loops, through calls. A number is skipped at a loop's ends, and at a pause that is certain.
    fn trace(&mut self, block: &[HostStatement], in_loop: bool, is_certain: bool, budget: &mut u32) {
        for statement in block {
            if self.regions(statement) == 0 || *budget == 0 {
                self.next_turn += u32::from(is_certain && self.observer(statement).is_some());
                continue;
            }
            let is_loop = matches!(statement.action, Action::Loop);
            *budget -= u32::from(in_loop);
            self.next_turn += u32::from(is_loop);
            if in_loop && matches!(statement.action, Action::Region) {
                self.plan.turns.entry(statement.position).or_default().push(self.next_turn);
                self.next_turn += 1;
            }
            for &callee in statement.calls.iter().filter(|_| in_loop) {
                self.trace(&self.procedures[callee].body, true, true, budget);
            }
            statement.blocks.iter().for_each(|inner| self.trace(inner, in_loop || is_loop, is_loop, budget));
            self.next_turn += u32::from(is_loop);
        }
    }

    /// Visits the statements that run regions, to resume before them and to note those that loops repeat.
    fn follow(&mut self, block: &[HostStatement], resumes: bool, in_loop: bool) {
        for statement in block {
            if self.regions(statement) == 0 || matches!(statement.action, Action::Jump(_)) {
                continue;
            }
            let in_loop = in_loop || matches!(statement.action, Action::Loop);
            if resumes && (statement.blocks.is_empty() || !statement.calls.is_empty()) {
                self.points(statement).before.push((statement.span.clone(), StretchPoint::Resume));
            }
            if in_loop && matches!(statement.action, Action::Region) {
                self.plan.repeated.insert(statement.position);
            }
            for &callee in statement.calls.iter().filter(|_| in_loop) {
                if self.visited.insert(callee) {
                    self.follow(&self.procedures[callee].body, false, true);
                }
            }
            statement.blocks.iter().for_each(|inner| self.follow(inner, resumes, in_loop));
        }
    }
}
